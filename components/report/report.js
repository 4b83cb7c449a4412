for (const holder of document.querySelectorAll("figure")) {
  const plot = holder.querySelector(".plot");
  const { data, layout, config } = JSON.parse(holder.querySelector("script").textContent);
  const size = { width: plot.offsetWidth, height: plot.offsetHeight };
  if ("simulated" in document.body.dataset) {
    layout.title = { text: "Simulated data", x: 0.99, y: 0.99, yanchor: "top", font: { size: 11 } };
  }
  Plotly.newPlot(plot, data, { ...layout, ...size }, config);
  const filename = holder.querySelector("figcaption").textContent.match(/\w+/g).join("-");
  for (const button of holder.querySelectorAll(".saves button")) {
    const format = button.textContent.toLowerCase();
    button.onclick = () => Plotly.downloadImage(plot, { format, filename, ...size, scale: format === "png" ? 4 : 1 });
  }
}
