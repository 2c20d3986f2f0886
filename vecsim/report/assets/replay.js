// The replay's controls, its readings in words, and the chart above the time slider.

const PLAY_SECONDS = 24;
const THUMB = 8; // half the slider's thumb: its travel stops this short of either end

const element = (id) => document.getElementById(id);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const tenths = (value) => (value / 10).toFixed(value < 1000 ? 1 : 0);

const data = JSON.parse(element("replay-data").textContent);
const [slider, chooser, button, chart] = ["time", "scheduler", "play", "history"].map(element);
const scene = new Scene(element("scene"), data);
const last = data.times.length - 1;
const totals = data.schedulers.map(({ waiting }) => waiting.map(sum));
let position = 0;
let pointed = null;
let animation = null;

function show() {
  const frame = Math.floor(position);
  const [time, scheduler] = [data.times[frame], data.schedulers[chooser.selectedIndex]];
  const outages = data.outages.filter(([, , start, end]) => start <= time && time < end);
  const [busy, waiting] = [scheduler.busy[frame], scheduler.waiting[frame]];
  const clock = `${time.toFixed(data.times[last] < 10 ? 2 : data.times[last] < 1000 ? 1 : 0)} s`;
  const cloud = sum(waiting.slice(data.rsus.length));
  slider.value = frame;
  slider.setAttribute("aria-valuetext", clock);
  element("status").textContent = [
    clock,
    `${Math.round(sum(busy) / busy.length)}% busy`,
    `${tenths(sum(waiting))} tasks waiting${cloud ? ` (${tenths(cloud)} in the cloud)` : ""}`,
    ...(data.outages.length ? [`${new Set(outages.map(([rsu]) => rsu)).size} down`] : []),
  ].join(" · ");
  const fault = outages.find(([rsu]) => rsu === pointed);
  element("pointed").textContent =
    pointed === null
      ? "Point at an RSU for its figures."
      : `RSU ${pointed}: ${busy[pointed] ?? 0}% busy, ${tenths(waiting[pointed] ?? 0)} tasks waiting` +
        (fault ? `, ${fault[1] === "rsu" ? "down" : "server down"}` : "");
  scene.draw(position, scheduler, outages);
  drawHistory(scheduler.colour, totals[chooser.selectedIndex]);
}

function drawHistory(colour, waiting) {
  const [width, height] = [chart.clientWidth, chart.clientHeight];
  const pen = penOf(chart, width, height);
  const most = largest(waiting);
  const x = (frame) => THUMB + ((width - 2 * THUMB) * frame) / Math.max(last, 1);
  pen.beginPath();
  waiting.forEach((tasks, frame) => pen.lineTo(x(frame), height - 1 - ((height - 18) * tasks) / (most || 1)));
  pen.strokeStyle = colour;
  pen.stroke();
  pen.lineTo(x(last), height);
  pen.lineTo(x(0), height);
  pen.fillStyle = `${colour}28`;
  pen.fill();
  pen.strokeStyle = INK;
  line(pen, x(position), 16, x(position), height);
  pen.fillStyle = QUIET;
  pen.fillText(`Tasks waiting, at most ${tenths(most)}`, THUMB, 11);
}

function pause() {
  cancelAnimationFrame(animation);
  animation = null;
  button.textContent = "Play";
}

function play() {
  const [from, began] = [position < last ? position : 0, performance.now()];
  const step = () => {
    position = Math.min(last, from + ((performance.now() - began) / 1000 / PLAY_SECONDS) * last);
    show();
    if (position < last) animation = requestAnimationFrame(step);
    else pause();
  };
  button.textContent = "Pause";
  step();
}

function point(event) {
  pointed = scene.nearest(event.offsetX, event.offsetY);
  show();
}

function fit() {
  scene.resize();
  show();
}

button.addEventListener("click", () => (animation === null ? play() : pause()));
chooser.addEventListener("change", show);
slider.addEventListener("input", () => {
  pause();
  position = slider.valueAsNumber;
  show();
});
scene.canvas.addEventListener("pointermove", point);
scene.canvas.addEventListener("pointerdown", point);
addEventListener("resize", fit);
fit();
