// Paints a figure of components/figures/curves.py on a canvas, as Plotly would but within a frame.
(() => {
  const cutline = (window.cutline = window.cutline || {});
  const THEMED = { "#1c2433": "--ink", "#566074": "--muted", "#e9ecf2": "--grid" };
  const ENTITIES = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&#123;": "{" };
  const ANCHORS = { left: 0, top: 0, center: 0.5, middle: 0.5, right: 1, bottom: 1 };
  let theme = null;
  new MutationObserver(() => (theme = null)).observe(document.documentElement, { attributes: true });

  // A colour of a figure, or the name of a CSS variable, as the page's theme has it.
  function themed(colour) {
    if (!theme) {
      const style = getComputedStyle(document.documentElement);
      theme = Object.fromEntries([...Object.values(THEMED), "--surface"].map((name) => [name, style.getPropertyValue(name)]));
    }
    return theme[THEMED[colour] ?? colour] ?? colour;
  }

  // A clean pen for the canvas over a figure, and that figure's plot area and scales in pixels.
  function sheet(canvas, layout, [width, height]) {
    const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
      Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    }
    const pen = canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
    return { pen, family: layout.font.family, ...geometry(layout, [width, height]) };
  }

  function geometry({ margin, xaxis, yaxis }, [width, height]) {
    const [l, r, t, b] = [margin.l, margin.r, margin.t, margin.b].map(Math.round);
    const area = [l, t, width - l - r, height - t - b];
    const share = ({ type, range }, value) => ((type === "log" ? Math.log10(value) : value) - range[0]) / (range[1] - range[0]);
    const paperX = (part) => l + part * area[2];
    const paperY = (part) => t + (1 - part) * area[3];
    return { area, paperX, paperY, x: (value) => paperX(share(xaxis, value)), y: (value) => paperY(share(yaxis, value)) };
  }

  function stroke(pen, corners, { color, width = 1, dash = "solid" }) {
    pen.beginPath();
    for (const [x, y] of corners) pen.lineTo(x, y);
    pen.setLineDash(dash === "solid" ? [] : dash.split(",").map(parseFloat));
    Object.assign(pen, { strokeStyle: themed(color), lineWidth: width });
    pen.stroke();
  }

  // Plotly's markup, as far as the figures use it: <br>, <b> and a coloured <span>.
  function write({ pen, family }, text, x, y, { font, xanchor = "left", yanchor = "middle", textangle = 0 }) {
    const lines = text.split("<br>");
    const row = 1.3 * font.size;
    pen.save();
    pen.translate(x, y);
    pen.rotate((textangle * Math.PI) / 180);
    Object.assign(pen, { textAlign: "left", textBaseline: "alphabetic" });
    lines.forEach((line, index) => {
      const runs = [...line.matchAll(/(?:<(b|span)(?: style="color:(.*?)")?>)?([^<]+)(?:<\/\w+>)?/g)].map(([, tag, colour, words]) => {
        const own = { words: words.replace(/&#?\w+;/g, (name) => ENTITIES[name]), colour };
        pen.font = own.font = `${tag === "b" ? "bold " : ""}${font.size}px ${family}`;
        return { ...own, width: pen.measureText(own.words).width };
      });
      let left = -ANCHORS[xanchor] * runs.reduce((sum, run) => sum + run.width, 0);
      const baseline = (index - ANCHORS[yanchor] * (lines.length - 1)) * row + (0.92 - 1.14 * ANCHORS[yanchor]) * font.size;
      for (const run of runs) {
        Object.assign(pen, { font: run.font, fillStyle: themed(run.colour ?? font.color) });
        pen.fillText(run.words, left, baseline);
        left += run.width;
      }
    });
    pen.restore();
  }

  function paintTraces({ pen, area, x, y }, traces) {
    pen.save();
    pen.beginPath();
    pen.rect(...area);
    pen.clip();
    let previous = [];
    for (const trace of traces) {
      const steps = [];
      trace.x.forEach((time, i) => {
        if (i) steps.push([x(time), y(trace.y[i - 1])]);
        steps.push([x(time), y(trace.y[i])]);
      });
      pen.globalAlpha = trace.opacity ?? 1;
      if (trace.fill) {
        pen.beginPath();
        for (const corner of [...steps, ...previous.reverse()]) pen.lineTo(...corner);
        pen.fillStyle = trace.fillcolor;
        pen.fill();
      }
      if (trace.line.width) stroke(pen, steps, trace.line);
      previous = steps;
    }
    pen.restore();
  }

  function paintFigure(on, { data, layout }) {
    const { pen, paperX, paperY, x, y } = on;
    const { xaxis, yaxis, font } = layout;
    const [left, right, bottom] = [paperX(0) - 0.5, paperX(1), paperY(0) + 0.5];
    const ruled = { color: xaxis.linecolor };
    yaxis.tickvals.forEach((tick, i) => {
      stroke(pen, [[left, y(tick)], [right, y(tick)]], { color: yaxis.gridcolor });
      stroke(pen, [[left - 4.5, y(tick)], [left, y(tick)]], ruled);
      write(on, yaxis.ticktext[i], left - 7, y(tick), { font, xanchor: "right" });
    });
    xaxis.tickvals.forEach((tick, i) => {
      stroke(pen, [[x(tick), bottom], [x(tick), bottom + 4.5]], ruled);
      write(on, xaxis.ticktext[i], x(tick), bottom + 7.5, { font, xanchor: "center", yanchor: "top" });
    });
    stroke(pen, [[left, paperY(1)], [left, bottom], [right, bottom]], ruled);
    paintTraces(on, data);
    for (const { path, x0, line } of layout.shapes) {
      const corners = path?.slice(1).split("L").map((corner) => corner.split(",").map(Number));
      stroke(pen, corners?.map(([a, b]) => [paperX(a), paperY(b)]) ?? [[x(x0), paperY(0)], [x(x0), paperY(1)]], line);
    }
    for (const note of layout.annotations) write(on, note.text, paperX(note.x) + note.xshift, paperY(note.y) - note.yshift, note);
  }

  cutline.painter = { themed, sheet, geometry, stroke, write, paintTraces, paintFigure };
})();
