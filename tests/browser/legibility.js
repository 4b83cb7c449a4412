// Lists text that overlaps other text, is cut off, or lies off the screen. Menus are opened in turn.
async () => {
  const SLACK = 1.5;
  const style = (element) => getComputedStyle(element);
  const ancestors = (element) => (element && element !== document.body ? [element, ...ancestors(element.parentElement)] : []);
  const common = (a, b) => ({
    left: Math.max(a.left, b.left), right: Math.min(a.right, b.right),
    top: Math.max(a.top, b.top), bottom: Math.min(a.bottom, b.bottom),
  });
  const isThere = (box) => box.right - box.left > SLACK && box.bottom - box.top > SLACK;
  const sticksOut = (box, frame) => Math.max(frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom) > SLACK;

  // Text on an opaque layer of its own, as in a menu, hides what is under it and does not mix.
  const isLayer = (element) => /absolute|fixed|sticky/.test(style(element).position) && style(element).backgroundColor.startsWith("rgb(");

  // Each line of text, less the blank above and below its letters.
  function* lines(root) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
      const element = node.parentElement;
      if (!node.data.trim() || !element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) continue;
      if (element.closest("#js-plotly-tester")) continue;
      const range = document.createRange();
      range.selectNodeContents(node);
      const upright = !/rotate\(-?90/.test(element.closest("text")?.outerHTML.split(">")[0] + element.closest(".annotation-text-g")?.getAttribute("transform"));
      for (const { left, right, top, bottom, width, height } of range.getClientRects()) {
        const [across, down] = upright ? [0, 0.15 * height] : [0.15 * width, 0];
        yield { node, element, text: node.data.trim().slice(0, 40), box: { left: left + across, right: right - across, top: top + down, bottom: bottom - down } };
      }
    }
  }

  function inspect(root) {
    const [problems, seen] = [[], []];
    for (const line of lines(root)) {
      let { box } = line;
      const above = ancestors(line.element);
      // Text may be shortened where it scrolls, or where a tooltip holds all of it.
      for (const element of above) {
        const { overflowX, overflowY, display, position } = style(element);
        if ((overflowX !== "visible" || overflowY !== "visible") && (display !== "inline" || element.matches("svg")) && isThere(box)) {
          const own = element.getBoundingClientRect();
          const frame = overflowY === "visible" ? { left: own.left, right: own.right, top: -Infinity, bottom: Infinity } : own;
          const scrolls = /auto|scroll/.test(overflowX + overflowY) || (element.closest(".ag-root-wrapper") && !element.closest(".ag-cell, .ag-header-cell"));
          if (isThere(own) && sticksOut(box, frame) && !scrolls && !line.element.closest("[title]")) problems.push(`clipped: ${line.text}`);
          box = common(box, frame);
        }
        if (position === "fixed") break;
      }
      if (!isThere(box)) continue;
      if (box.left + scrollX < -SLACK || box.right + scrollX > document.documentElement.clientWidth + SLACK) problems.push(`off the screen: ${line.text}`);
      const layer = above.find(isLayer);
      for (const other of seen) {
        if (other.node !== line.node && other.layer === layer && isThere(common(box, other.box))) problems.push(`overlap: ${other.text} | ${line.text}`);
      }
      seen.push({ ...line, box, layer });
    }
    return problems;
  }

  const problems = inspect(document.body);
  if (document.documentElement.scrollWidth > document.documentElement.clientWidth) problems.push("the page scrolls sideways");
  for (const menu of document.querySelectorAll("details.menu")) {
    await new Promise((opened) => {
      menu.addEventListener("toggle", opened, { once: true });
      menu.open = true;
    });
    problems.push(...inspect(menu));
    await new Promise((closed) => {
      menu.addEventListener("toggle", closed, { once: true });
      menu.open = false;
    });
  }
  return [...new Set(problems)];
}
