window.drawn = Promise.all([...document.querySelectorAll("figure")].map((holder) => {
  const plot = holder.querySelector(".plot");
  const { data, layout, config } = JSON.parse(holder.querySelector("script").textContent);
  const size = { width: layout.width, height: layout.height };
  const filename = holder.querySelector("figcaption").textContent.match(/\w+/g).join("-");
  for (const button of holder.querySelectorAll(".saves button")) {
    const format = button.textContent.toLowerCase();
    button.onclick = () => Plotly.downloadImage(plot, { format, filename, ...size, scale: format === "png" ? 4 : 1 });
  }
  // Scaled only once drawn, since Plotly measures its text.
  return Plotly.newPlot(plot, data, layout, config).then(() => {
    plot.style.transform = `scale(${plot.parentNode.clientHeight / size.height}) translateX(-50%)`;
  });
}));
