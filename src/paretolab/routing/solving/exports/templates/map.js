"use strict";
// The map is drawn afresh, in pixels, for each view: marks keep their size, and as many names
// show as have room.
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const { points, names, routes, colours, leftOut, scale } = JSON.parse(byId("plan").textContent);
const map = byId("map");
const INK = "#1c2430", GREY = "{{ grey }}", MAX_ZOOM = 2000, MOST_NAMED = 250;
const ends = [...new Set([routes[0][0], routes[0].at(-1)])];
const visits = new Map(routes.flatMap((route, vehicle) =>
  route.slice(1, -1).map((site, stop) => [site, [vehicle, stop + 1]])));
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "bold 12px system-ui, sans-serif";

let width, height, centre = [0, 0], zoom = 1, isFitted = true, showing = "all", chosen = null;
let waiting = false;

const pixel = (site) => [
  (points[site][0] - centre[0]) * zoom + width / 2,
  (points[site][1] - centre[1]) * zoom + height / 2,
];
const inView = ([x, y]) => x >= 0 && x <= width && y >= 0 && y <= height;
const isShown = (part) => showing === "all" || showing === "front" || showing === String(part);
const shownSites = () => [
  ...ends, ...routes.filter((_, index) => isShown(index)).flat(), ...(isShown("left") ? leftOut : []),
];

function add(tag, attributes, text = "") {
  const element = document.createElementNS(map.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  map.append(element);
}

function stroke(d, colour, size, opacity = 1) {
  if (d) add("path", { d, stroke: colour, "stroke-width": size, opacity });
}

const dots = (sites) => sites.map(pixel).filter(inView).map((at) => `M${at}h0`).join("");

function arrows(line) {
  return line.slice(1).map(([x, y], leg) => {
    const [dx, dy] = [x - line[leg][0], y - line[leg][1]], length = Math.hypot(dx, dy);
    if (length < 45) return "";
    const [u, v] = [4 * dx / length, 4 * dy / length], tip = [x - 0.45 * dx, y - 0.45 * dy];
    return `M${tip[0] - 1.5 * u - v},${tip[1] - 1.5 * v + u}L${tip}l${v - 1.5 * u},${-u - 1.5 * v}`;
  }).join("");
}

function draw() {
  waiting = false;
  map.replaceChildren();
  const crowd = new Set(shownSites().filter((site) => inView(pixel(site)))).size;
  const room = Math.sqrt(width * height / Math.max(crowd, 1)); // pixels between sites
  const size = Math.min(Math.max(room / 5, 3), 8);
  stroke(dots(leftOut), GREY, size * (showing === "left" ? 1.2 : 0.8), isShown("left") ? 1 : 0.3);
  routes.forEach((route, index) => {
    const line = route.map(pixel), opacity = isShown(index) ? 1 : 0.15;
    stroke(`M${line.join("L")}${arrows(line)}`, colours[index], Math.min(size / 2.5, 2), opacity);
    stroke(dots(route), colours[index], size, opacity);
  });
  drawScale();
  drawMarks(crowd <= MOST_NAMED && room >= 36, room >= 75);
}

function drawMarks(withNumbers, withNames) {
  const corner = map.getBoundingClientRect(), foot = byId("foot").getBoundingClientRect();
  const buttons = [width - 46, 0, width, 126];
  const taken = [buttons, [0, foot.top - corner.top, foot.right - corner.left, height]];
  const claim = (left, top, right, bottom) =>
    !taken.some(([l, t, r, b]) => left < r && right > l && top < b && bottom > t) &&
    taken.push([left, top, right, bottom]);
  const label = (site, kind, gap, text = names[site]) => {
    const [x, y] = pixel(site), short = text.length > 32 ? `${text.slice(0, 31)}…` : text;
    if (!inView([x, y])) return;
    const long = ruler.measureText(short).width;
    const places = [[x + gap, y], [x - gap - long, y], [x - long / 2, y - gap - 7], [x - long / 2, y + gap + 7]];
    const at = places.find(([left, middle]) =>
      left >= 0 && left + long <= width && claim(left, middle - 7, left + long, middle + 7));
    if (at) add("text", { x: at[0], y: at[1], class: `label ${kind}` }, short);
  };
  for (const site of ends) {
    const [x, y] = pixel(site), transform = site === ends[0] ? "" : `rotate(45 ${x} ${y})`;
    add("rect", { x: x - 7, y: y - 7, width: 14, height: 14, fill: INK, stroke: "#fff", transform });
    claim(x - 8, y - 8, x + 8, y + 8);
  }
  const numbered = [];
  const number = (site) => {
    const [vehicle, stop] = visits.get(site), [x, y] = pixel(site), r = stop < 100 ? 9 : stop < 1000 ? 12 : 15;
    if (!inView([x, y]) || !(claim(x - r, y - r, x + r, y + r) || site === chosen)) return;
    add("circle", { cx: x, cy: y, r, fill: "#fff", stroke: colours[vehicle], "stroke-width": 2 });
    add("text", { x, y, class: "number" }, stop);
    numbered.push([site, r]);
  };
  if (chosen !== null) {
    const [cx, cy] = pixel(chosen);
    add("circle", { cx, cy, r: 15, fill: "none", stroke: INK, "stroke-width": 2 });
    if (visits.has(chosen)) number(chosen);
    if (!ends.includes(chosen)) label(chosen, "strong", 19);
  }
  for (const [site, [vehicle]] of withNumbers ? visits : []) if (isShown(vehicle) && site !== chosen) number(site);
  ends.forEach((site, index) =>
    label(site, "strong", site === chosen ? 19 : 12, `${index ? "End" : "Start"}: ${names[site]}`));
  if (!withNumbers || !withNames) return;
  for (const [site, r] of numbered) if (site !== chosen) label(site, "", r + 3);
  for (const site of isShown("left") ? leftOut : []) if (site !== chosen) label(site, "quiet", 7);
}

function drawScale() {
  if (!scale) return;
  const perUnit = scale.size * zoom, power = 10 ** Math.floor(Math.log10(120 / perUnit));
  const length = power * ([5, 2].find((step) => step * power * perUnit <= 120) ?? 1);
  const [figure, unit] = scale.unit === "km" && length < 1 ? [1000 * length, "m"] : [length, scale.unit];
  Object.assign(byId("scale"), { hidden: false, textContent: `${+figure.toPrecision(1)} ${unit}` });
  byId("scale").style.width = `${length * perUnit}px`;
}

function redraw() {
  if (!waiting) requestAnimationFrame(draw);
  waiting = true;
}

const bounds = (sites) => [0, 1].map((axis) => {
  const values = sites.map((site) => points[site][axis]).sort((a, b) => a - b);
  return [values[0], values.at(-1)];
});
const extent = (sites) => Math.max(...bounds(sites).map(([low, high]) => high - low));

function fit() {
  // Sites that were left out far away must not shrink the routes to a speck.
  const driven = routes.flat(), sites = shownSites();
  const isSpeck = showing === "all" && visits.size && extent(driven) < extent(sites) / 2;
  const [xs, ys] = bounds(isSpeck ? driven : sites);
  const [across, down] = [xs[1] - xs[0], ys[1] - ys[0]], isPoint = !across && !down;
  zoom = isPoint ? 1 : Math.min(Math.max(width - 100, 40) / across, Math.max(height - 70, 40) / down, MAX_ZOOM);
  // The buttons are on the right, and the scale is below.
  centre = [(xs[0] + xs[1]) / 2 + 12 / zoom, (ys[0] + ys[1]) / 2 + 12 / zoom];
  isFitted = true;
  draw();
}

function pan(dx, dy) {
  centre = [centre[0] - dx / zoom, centre[1] - dy / zoom];
  isFitted = false;
  redraw();
}

function zoomBy(factor, [x, y] = [width / 2, height / 2]) {
  const before = zoom;
  zoom = Math.min(Math.max(zoom * factor, 0.03), MAX_ZOOM);
  pan((x - width / 2) * (1 - zoom / before), (y - height / 2) * (1 - zoom / before));
}

function choose(site, row) {
  chosen = site;
  all(".chosen").forEach((other) => other.classList.remove("chosen"));
  row?.classList.add("chosen");
  redraw();
}

function chooseAt([x, y]) {
  let nearest = null, least = 22;
  for (const site of shownSites()) {
    const at = pixel(site), apart = Math.hypot(at[0] - x, at[1] - y);
    if (apart < least) [nearest, least] = [site, apart];
  }
  const row = document.querySelector(`section:not([hidden]) tr[data-site="${nearest}"]`);
  choose(nearest, row);
  row?.scrollIntoView({ block: "nearest" });
}

function resize() {
  ({ width, height } = map.getBoundingClientRect());
  // Paper has another shape than the screen, and scales this view to fit.
  map.setAttribute("viewBox", `0 0 ${width} ${height}`);
  if (isFitted) fit(); else draw();
}

const fingers = new Map();
let dragged = 0;
function within(event) {
  const { left, top } = map.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}
map.onpointerdown = (event) => {
  map.setPointerCapture(event.pointerId);
  dragged = fingers.size ? Infinity : 0;
  fingers.set(event.pointerId, within(event));
};
map.onpointermove = (event) => {
  const before = fingers.get(event.pointerId), now = within(event);
  if (!before) return;
  const other = [...fingers.values()].find((at) => at !== before);
  const gap = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  fingers.set(event.pointerId, now);
  dragged += gap(now, before);
  pan((now[0] - before[0]) / fingers.size, (now[1] - before[1]) / fingers.size);
  if (other) zoomBy((gap(now, other) || 1) / (gap(before, other) || 1), now.map((at, axis) => (at + other[axis]) / 2));
};
map.onpointerup = (event) => fingers.delete(event.pointerId) && dragged < 6 && chooseAt(within(event));
map.onpointercancel = (event) => fingers.delete(event.pointerId);
map.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), within(event));
}, { passive: false });
map.onkeydown = (event) => {
  const step = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
  if (step) pan(...step);
  return !step;
};
byId("in").onclick = () => zoomBy(2);
byId("out").onclick = () => zoomBy(0.5);
byId("fit").onclick = fit;

for (const button of all("nav button")) {
  button.onclick = () => {
    showing = button.dataset.show;
    all("nav button").forEach((other) => other.setAttribute("aria-pressed", other === button));
    all("[data-part]").forEach((part) => { part.hidden = showing !== "all" && showing !== part.dataset.part; });
    scrollTo(0, 0);
    choose(null);
    fit();
  };
}
document.querySelector("main").onclick = (event) => {
  const row = event.target.closest("tr[data-site]");
  if (!row) return;
  const site = Number(row.dataset.site), [x, y] = points[site];
  // Near enough to tell the site from its eight nearest neighbours.
  const apart = points.map(([u, v]) => Math.hypot(u - x, v - y)).filter(Boolean).sort((a, b) => a - b);
  zoom = Math.min(Math.max(zoom, 90 / (apart[7] ?? Infinity)), MAX_ZOOM);
  [centre, isFitted] = [[x, y], false];
  choose(site, row);
};

resize();
new ResizeObserver(resize).observe(map);
