// Draws each canvas from the plot in its data-chart attribute, in the colours of the page's theme.

const crowd = 150;  // From so many points on, dots are smaller and fainter.
const tooltipLetters = 44;

const themeColour = name => getComputedStyle(document.documentElement).getPropertyValue("--" + name).trim();
const faded = (colour, opacity) => colour + Math.round(255 * opacity).toString(16).padStart(2, "0");

// Chart.js has no error bars of its own.
const intervals = {
  id: "intervals",
  beforeDatasetDraw({ctx, scales, data}, {index}) {
    const {data: points, intervalColour} = data.datasets[index];
    ctx.save();
    ctx.strokeStyle = intervalColour;
    ctx.lineWidth = points.length > crowd ? 1 : 2;
    ctx.beginPath();
    for (const {x, low, high} of points) {
      if (low === null) continue;
      ctx.moveTo(scales.x.getPixelForValue(x), scales.y.getPixelForValue(low));
      ctx.lineTo(scales.x.getPixelForValue(x), scales.y.getPixelForValue(high));
    }
    ctx.stroke();
    ctx.restore();
  },
};

function datasetOf({name, mark, colour, points}, plot, crowded) {
  const ink = themeColour(colour);
  const data = points.map(([x, y, note, low, high]) => ({x, y, note, low, high}));
  const common = {label: shortened(name, 48), data, mark, borderColor: ink, backgroundColor: ink};
  if (mark === "bars") {
    for (const point of data) point.category = String(point.x);
    return {...common, parsing: {xAxisKey: "y", yAxisKey: "category"}, maxBarThickness: 26, borderRadius: plot.stacked ? 0 : 3};
  }
  const joined = mark !== "dots" && mark !== "crosses";
  return {
    ...common,
    showLine: joined,
    stepped: mark === "steps",
    order: mark === "guide" ? 2 : joined ? 0 : 1,
    backgroundColor: joined ? ink : faded(ink, crowded ? 0.5 : 0.85),
    intervalColour: faded(ink, crowded ? 0.13 : 0.35),
    borderWidth: mark === "guide" ? 1.25 : 2,
    borderDash: mark === "guide" ? [5, 4] : [],
    pointStyle: mark === "crosses" ? "crossRot" : joined && mark !== "line" ? "line" : "circle",
    pointBorderWidth: mark === "dots" ? 0 : 1.5,
    pointRadius: joined ? (mark === "line" ? 3 : 0) : crowded ? 2.25 : 4,
    pointHoverRadius: mark === "guide" ? 0 : 5.5,
  };
}

function scaleOf(axis, values, settings) {
  const {type, min, max, ticks} = layOut(axis, values, settings);
  return {
    type, min, max,
    afterBuildTicks: scale => { scale.ticks = ticks.map(value => ({value})); },
    ticks: {callback: value => shortened(amountText(value, axis, 5), 16), maxRotation: 50, autoSkipPadding: 6},
    title: {display: true, text: shortened(axis.title, 44) + (type === "logarithmic" ? " (log scale)" : "")},
    grid: {color: themeColour("rule"), borderColor: themeColour("rule"), tickLength: 5},
  };
}

function scalesOf(plot, points) {
  const marked = plot.series.flatMap(series => series.mark === "guide" ? [] : series.points.map(([x]) => x));
  return {
    x: scaleOf(plot.x, points.map(point => point.x), {marked}),
    y: scaleOf(plot.y, points.flatMap(({y, low, high}) => low === null ? [y] : [y, low, high]), {fromZero: !plot.y.log}),
  };
}

function barScalesOf(plot, points) {
  const lengths = plot.stacked ? plot.x.categories.map((_, index) =>
      points.reduce((sum, {x, y}) => sum + (x === index ? y : 0), 0)) : points.map(point => point.y);
  return {
    x: {...scaleOf(plot.y, lengths, {fromZero: true}), stacked: plot.stacked},
    y: {
      type: "category",
      stacked: true,
      ticks: {callback: index => shortened(plot.x.categories[index], 24), autoSkip: false},
      grid: {display: false, borderColor: themeColour("rule")},
    },
  };
}

// In lines that fit a phone.
const wrapped = text => text.match(new RegExp(`\\S.{0,${tooltipLetters}}(?=\\s|$)|\\S{1,${tooltipLetters}}`, "gu")) ?? [];

function tooltipOf(plot) {
  const line = (axis, value) => `${shortened(axis.title, 28)}: ${shortened(amountText(value, axis), 28)}`;
  return {
    displayColors: false,
    backgroundColor: themeColour("ink"),
    titleColor: themeColour("card"),
    bodyColor: themeColour("card"),
    padding: 9,
    filter: (item, index, items) => item === items.find(other => other.dataset.mark !== "guide"),
    callbacks: {
      title: ([item]) => item?.dataset.label ?? "",
      label: ({raw: {x, y, low, high, note}}) => [
        line(plot.x, x),
        line(plot.y, y),
        ...low === null ? [] : [`${plot.interval}: ${amountText(low, plot.y)} to ${amountText(high, plot.y)}`],
        ...wrapped(note),
      ],
    },
  };
}

function draw(canvas) {
  const plot = JSON.parse(canvas.dataset.chart);
  const hasBars = plot.series.some(series => series.mark === "bars");
  const crowded = plot.series.some(series => series.mark === "dots" && series.points.length > crowd);
  const datasets = plot.series.map(series => datasetOf(series, plot, crowded));
  const points = datasets.flatMap(dataset => dataset.data);
  if (hasBars) canvas.parentElement.style.height = `${6 + 2.1 * plot.x.categories.length}rem`;
  canvas.parentElement.classList.toggle("long-legend", datasets.length > 4);
  Chart.getChart(canvas)?.destroy();
  new Chart(canvas, {
    type: hasBars ? "bar" : "scatter",
    data: {labels: hasBars ? plot.x.categories.map((_, index) => String(index)) : [], datasets},
    plugins: [intervals],
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: hasBars ? "y" : "x",
      interaction: {mode: "nearest", intersect: hasBars, axis: "xy"},
      scales: hasBars ? barScalesOf(plot, points) : scalesOf(plot, points),
      plugins: {
        legend: {
          display: datasets.length > 1,
          position: "bottom",
          labels: {usePointStyle: true, boxWidth: 8, boxHeight: 8, sort: (a, b) => a.datasetIndex - b.datasetIndex},
        },
        tooltip: tooltipOf(plot),
      },
    },
  });
}

function drawAll() {
  Chart.defaults.color = themeColour("faint");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  document.querySelectorAll("canvas").forEach(draw);
  performance.mark("drawn");
}

drawAll();
matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", drawAll);
