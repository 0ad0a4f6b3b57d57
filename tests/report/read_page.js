// The body of a function that Selenium runs in a report. It hands what it finds to its last argument.
const done = arguments[arguments.length - 1];
const nextFrame = () => new Promise(requestAnimationFrame);
const texts = (root, selector) => [...root.querySelectorAll(selector)].map(node => node.textContent);

async function readChart(canvas) {
  const chart = Chart.getChart(canvas);
  const {left, top, width, height} = chart.chartArea;
  const pixels = new Uint32Array(chart.ctx.getImageData(left, top, width, height).data.buffer);
  const mark = chart.getDatasetMeta(0).data[0].getCenterPoint();
  const box = canvas.getBoundingClientRect();
  canvas.dispatchEvent(new MouseEvent("mousemove", {clientX: box.left + mark.x, clientY: box.top + mark.y}));
  await nextFrame();
  await nextFrame();
  return {
    title: canvas.closest("figure").querySelector("h3").textContent,
    painted: pixels.some(pixel => pixel !== 0),
    ticks: ["x", "y"].map(axis => chart.scales[axis].ticks.map(tick => tick.label)),
    tooltip: (chart.tooltip.body ?? []).flatMap(part => part.lines).join("\n"),
    rows: texts(canvas.closest("figure"), "tbody tr").length,
    ink: chart.options.color,
  };
}

Promise.all([...document.querySelectorAll("canvas")].map(readChart)).then(charts => done({
  charts,
  heading: document.querySelector("h1").textContent,
  cells: texts(document, "td"),
  sections: [...document.querySelectorAll("section")].map(section => section.id),
  scripts: document.scripts.length,
  images: document.images.length,
  requests: performance.getEntriesByType("resource").length,
  background: getComputedStyle(document.body).backgroundColor,
  overflows: document.documentElement.scrollWidth > innerWidth,
  drawn_seconds: performance.getEntriesByName("drawn")[0].startTime / 1000,
})).catch(fault => done({fault: String(fault)}));
