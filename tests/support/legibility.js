// The faults of the page as it is laid out now, with every fold open.
async () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  all("details").forEach((fold) => { fold.open = true; });
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  const faults = [], root = document.documentElement, SLACK = 1.5;
  if (root.scrollWidth > innerWidth) faults.push(`the page is ${root.scrollWidth} px wide`);
  for (const image of document.images) {
    if (!image.naturalWidth) faults.push(`broken image: ${image.alt}`);
  }
  for (const svg of all("svg")) {
    if (!svg.querySelector("path[d]")) faults.push("empty map");
  }

  // A box that scrolls hides nothing for good, and a name cut to two lines opens on a click.
  const frameOf = (element) => {
    for (let up = element; up !== document.body; up = up.parentElement) {
      if (getComputedStyle(up).overflowX !== "visible") return up;
    }
    return root;
  };
  const lines = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode, words = node.data.trim().slice(0, 40);
    if (!words || !node.parentElement.checkVisibility()) continue;
    const range = document.createRange(), frame = frameOf(node.parentElement);
    const style = getComputedStyle(frame), edge = frame.getBoundingClientRect();
    if (style.webkitLineClamp !== "none") continue;
    range.selectNodeContents(node);
    for (const box of range.getClientRects()) {
      const sideways = box.left < edge.left - SLACK || box.right > edge.right + SLACK;
      const upright = box.top < edge.top - SLACK || box.bottom > edge.bottom + SLACK;
      if (style.overflowX !== "auto" && (sideways || upright)) faults.push(`clipped: ${words}`);
      lines.push({ node, words, box, scroller: style.overflowX === "auto" ? frame : null });
    }
  }
  lines.sort((a, b) => a.box.top - b.box.top);
  lines.forEach((line, at) => {
    for (let next = at + 1; lines[next]?.box.top < line.box.bottom - 2 * SLACK; next++) {
      const other = lines[next];
      const across = Math.min(line.box.right, other.box.right) - Math.max(line.box.left, other.box.left);
      if (across > SLACK && other.node !== line.node && other.scroller === line.scroller) {
        faults.push(`overlap: ${line.words} and ${other.words}`);
      }
    }
  });
  return faults;
}
