// Amounts as text, and axes whose ticks are round in their unit.
"use strict";

const timeUnits = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"], [1e-3, "ms"], [1e-6, "µs"], [1e-9, "ns"]];
// From a second to a day, round times follow the clock and not powers of ten.
const clockSteps = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 10800, 21600, 43200, 86400];
const fewestTicks = 3;
const mostTicks = 7;
const leastLogRatio = 4;  // Closer values read better on a linear axis.

function numberText(value, digits) {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e9)) return Number(value.toPrecision(digits)).toExponential();
  return value.toLocaleString("en", size >= 10 ** digits ? {maximumFractionDigits: 0} : {maximumSignificantDigits: digits});
}

function amountText(value, axis, digits = 3) {
  if (axis.categories.length > 0) return axis.categories[value];
  if (axis.unit === "fraction") return numberText(100 * value, digits) + "%";
  if (axis.unit !== "seconds" || value === 0) return numberText(value, digits + 1);
  const [size, name] = timeUnits.find(([seconds]) => Math.abs(value) >= seconds * (1 - 0.5 * 10 ** -digits)) ?? timeUnits.at(-1);
  return numberText(value / size, digits) + name;
}

function shortened(text, most) {
  const letters = [...text];
  return letters.length > most ? letters.slice(0, most - 1).join("") + "…" : text;
}

// 1, 2 and 5 times each power of ten, from below `low` to above `high`.
function decimalSteps(low, high) {
  const steps = [];
  for (let power = Math.floor(Math.log10(low)); power <= Math.ceil(Math.log10(high)); ++power)
    steps.push(...[1, 2, 5].map(digit => Number(`${digit}e${power}`)));
  return steps;
}

function roundSteps(low, high, unit) {
  const steps = decimalSteps(low, high);
  if (unit !== "seconds") return steps;
  const days = decimalSteps(1, Math.max(high / 86400, 1)).map(count => count * 86400);
  return [...steps.filter(step => step < 1), ...clockSteps, ...days.slice(1)];
}

function logTicks(low, high, unit) {
  const steps = roundSteps(low, high, unit).filter(step => step >= low && step <= high);
  if (steps.length < fewestTicks) return linearTicks(low, high, unit, false);
  if (steps.length <= mostTicks) return steps;
  const isLandmark = step => unit === "seconds" && step >= 1 && step <= 86400
      ? [1, 10, 60, 600, 3600, 21600, 86400].includes(step)
      : (unit === "seconds" && step > 1 ? step / 86400 : step).toExponential().startsWith("1e");
  const landmarks = steps.filter(isLandmark);
  const few = landmarks.length >= fewestTicks ? landmarks : steps;
  return few.filter((_, index) => index % Math.ceil(few.length / mostTicks) === 0);
}

function linearTicks(low, high, unit, whole) {
  const least = Math.max((high - low) / (mostTicks - 1), whole ? 1 : Number.MIN_VALUE);
  const step = roundSteps(least, least, unit).find(size => size >= least);
  const first = Math.ceil(low / step);
  return Array.from({length: mostTicks}, (_, index) => (first + index) * step || 0).filter(tick => tick <= high);
}

// The type, the ends and the ticks of an axis that shows these values.
// Where `marked`, some of them, are a few whole numbers, they are the ticks.
function layOut(axis, values, {fromZero, marked = []}) {
  if (axis.categories.length > 0)
    return {type: "linear", min: -0.5, max: axis.categories.length - 0.5, ticks: [...axis.categories.keys()]};
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const distinct = [...new Set(marked)].sort((a, b) => a - b);
  const whole = axis.unit === "number" && distinct.length > 0 && distinct.every(Number.isInteger);
  const own = whole && distinct.length <= mostTicks + 2 ? distinct : null;
  if (axis.log && least > 0 && most >= leastLogRatio * least) {
    const margin = Math.exp(0.05 * (Math.log(most) - Math.log(least)));
    const [min, max] = [least / margin, most * margin];
    return {type: "logarithmic", min, max, ticks: own ?? logTicks(min, max, axis.unit)};
  }
  const start = fromZero ? Math.min(least, 0) : least;
  const margin = 0.05 * (most - start || Math.abs(most) || 1);
  const min = start >= 0 && !whole ? Math.max(start - margin, 0) : start - margin;
  const max = most + margin;
  return {type: "linear", min, max, ticks: own ?? linearTicks(min, max, axis.unit, whole)};
}

