// Draws one moment of the replay. What never moves is drawn once for each size of the canvas.

const INK = "#1f2328";
const QUIET = "#5b6470";
const ALARM = "#c62828";
const FONT = "11px system-ui, sans-serif";

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);

/** Gives the canvas a device pixel for each of the screen's, and returns a pen that works in CSS pixels. */
function penOf(canvas, width, height) {
  canvas.width = Math.max(1, width * devicePixelRatio);
  canvas.height = Math.max(1, height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = FONT;
  return pen;
}

function disc(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

function line(pen, x0, y0, x1, y1) {
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.lineTo(x1, y1);
  pen.stroke();
}

/** The largest of 1, 2 or 5 times a power of ten that is at most `limit`. */
function roundStep(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * [5, 2, 1].find((step) => step * power <= limit * 1.001);
}

class Scene {
  constructor(canvas, data) {
    Object.assign(this, { canvas, data });
    this.visited = data.vehicles.flatMap((frame) => vehiclesOf(frame).map(([, x, y]) => [x, y]));
    const places = [...this.visited, ...data.rsus];
    const range = (axis) => [-largest(places.map((p) => -p[axis])), largest(places.map((p) => p[axis]))];
    [[this.west, this.east], [this.south, this.north]] = [range(0), range(1)];
    // At true scale a road's lanes and its RSUs would fall on one line, so a road is drawn as a diagram.
    this.isRoad = this.north - this.south <= Math.max(0.02 * (this.east - this.west), 30);
    const queues = data.schedulers.flatMap(({ waiting }) => waiting.map((frame) => largest(frame.slice(0, data.rsus.length))));
    this.longestQueue = Math.max(1, largest(queues) / 10);
  }

  resize() {
    const width = (this.width = Math.max(this.canvas.clientWidth, 200));
    const [across, up] = [Math.max(this.east - this.west, 100), Math.max(this.north - this.south, 1)];
    const margin = this.isRoad ? 14 : clamp(width / 12, 24, 56);
    const tallest = clamp(innerHeight - 260, 320, 680) - 2 * margin;
    this.scale = Math.min((width - 2 * margin) / across, this.isRoad ? Infinity : tallest / up);
    this.height = this.isRoad ? 240 : Math.round(up * this.scale + 2 * margin);
    this.canvas.style.height = `${this.height + 2}px`;
    this.pen = penOf(this.canvas, width, this.height);
    this.sites = this.data.rsus.map(([x, y]) => [this.x(x), this.isRoad ? 140 : this.y(y)]);
    const count = this.sites.length;
    const gap = this.isRoad ? width / count : Math.sqrt((across * up) / count) * this.scale;
    this.dial = clamp(gap / 5, 2.5, 11);
    this.tallestBar = this.isRoad ? 100 : clamp(gap * 0.6, 14, margin - this.dial);
    this.backdrop = document.createElement("canvas");
    this.drawBackdrop(penOf(this.backdrop, width, this.height));
  }

  x(metres) {
    return this.width / 2 + (metres - (this.west + this.east) / 2) * this.scale;
  }

  y(metres) {
    return this.isRoad ? 186 : this.height / 2 - (metres - (this.south + this.north) / 2) * this.scale;
  }

  /** Adds an RSU's reach to the path: a disc, or on a road the beam from the RSU to its stretch. */
  traceReach(pen, rsu) {
    const [[x, y], metres] = [this.sites[rsu], this.data.rsus[rsu][2]];
    const radius = metres < 0 ? 2 * this.width : Math.min(metres * this.scale, 2 * this.width);
    if (!this.isRoad) return disc(pen, x, y, radius);
    pen.beginPath();
    for (const corner of [[x, y], [x + radius, 174], [x + radius, 198], [x - radius, 198], [x - radius, 174]]) {
      pen.lineTo(...corner);
    }
    pen.closePath();
  }

  drawBackdrop(pen) {
    const sites = [...this.sites.keys()];
    pen.fillStyle = this.isRoad ? "#0072b21c" : "#eef4f9";
    for (const rsu of sites) {
      this.traceReach(pen, rsu);
      pen.fill();
    }
    if (this.isRoad) {
      pen.strokeStyle = "#aab2bc";
      for (const y of [174, 198]) line(pen, 0, y, this.width, y);
    } else {
      pen.strokeStyle = sites.length > 100 ? "#e0eaf3" : "#d2e1ee";
      for (const rsu of sites) {
        this.traceReach(pen, rsu);
        pen.stroke();
      }
      pen.fillStyle = "#c9cfd6"; // everywhere that a vehicle was ever seen: the streets
      for (const [x, y] of this.visited) pen.fillRect(this.x(x) - 1, this.y(y) - 1, 2, 2);
    }
    pen.strokeStyle = "#9db4c9";
    pen.setLineDash([3, 3]);
    const level = (metres) => (this.isRoad ? 140 : this.y(metres));
    for (const [x0, y0, x1, y1] of this.data.links) line(pen, this.x(x0), level(y0), this.x(x1), level(y1));
    pen.setLineDash([]);
    this.drawRuler(pen);
  }

  drawRuler(pen) {
    const metres = roundStep(this.width / 6 / this.scale);
    const [right, y] = [14 + metres * this.scale, this.height - 14];
    pen.strokeStyle = pen.fillStyle = QUIET;
    line(pen, 14, y, right, y);
    for (const x of [14, right]) line(pen, x, y - 3, x, y + 3);
    pen.fillText(metres < 1000 ? `${metres} m` : `${metres / 1000} km`, right + 6, y + 4);
  }

  /** `position` is in frames; between two of them, vehicles that are in both glide. */
  draw(position, scheduler, outages) {
    const { pen, data } = this;
    const frame = Math.floor(position);
    pen.clearRect(0, 0, this.width, this.height);
    pen.drawImage(this.backdrop, 0, 0, this.width, this.height);
    pen.fillStyle = `${ALARM}22`;
    for (const [rsu, what] of outages) {
      this.traceReach(pen, rsu);
      if (what === "rsu") pen.fill();
    }
    const next = new Map(vehiclesOf(data.vehicles[frame + 1] ?? []).map(([id, ...place]) => [id, place]));
    pen.fillStyle = `${INK}cc`;
    for (const [id, x, y] of vehiclesOf(data.vehicles[frame])) {
      const [toX, toY] = next.get(id) ?? [x, y];
      const share = position - frame;
      const lane = this.isRoad ? ((id % 3) - 1) * 7 : 0; // spread out, so that they can be told apart
      disc(pen, this.x(x + (toX - x) * share), this.y(y + (toY - y) * share) + lane, this.width < 500 ? 1.5 : 2.2);
      pen.fill();
    }
    this.sites.forEach((site, rsu) => {
      this.drawRsu(site, scheduler.busy[frame][rsu] ?? 0, (scheduler.waiting[frame][rsu] ?? 0) / 10, scheduler.colour);
    });
    for (const [rsu] of outages) this.drawCross(...this.sites[rsu]);
  }

  drawRsu([x, y], busy, waiting, colour) {
    const { pen, dial } = this;
    // Logarithmic, so that short queues still show where another scheduler's are a thousand times longer.
    const bar = (this.tallestBar * Math.log1p(waiting)) / Math.log1p(this.longestQueue);
    pen.fillStyle = colour;
    pen.fillRect(x - dial * 0.55, y - dial - 2 - bar, dial * 1.1, bar);
    if (waiting && dial > 6) {
      pen.fillStyle = INK;
      pen.textAlign = this.isRoad ? "center" : "left";
      const [right, up] = this.isRoad ? [0, bar + 6] : [dial * 0.55 + 3, 3];
      pen.fillText(waiting.toFixed(waiting < 10 ? 1 : 0), x + right, y - dial - up);
    }
    disc(pen, x, y, dial);
    pen.fillStyle = "white";
    pen.fill();
    pen.beginPath();
    pen.moveTo(x, y);
    pen.arc(x, y, dial, -Math.PI / 2, (busy / 50 - 0.5) * Math.PI);
    pen.fillStyle = colour;
    pen.fill();
    disc(pen, x, y, dial);
    pen.strokeStyle = INK;
    pen.lineWidth = dial > 5 ? 1 : 0.6;
    pen.stroke();
  }

  drawCross(x, y) {
    const { pen } = this;
    const arm = this.dial + 2;
    for (const [colour, width] of [["white", 5], [ALARM, 2.5]]) {
      [pen.strokeStyle, pen.lineWidth] = [colour, width];
      line(pen, x - arm, y - arm, x + arm, y + arm);
      line(pen, x - arm, y + arm, x + arm, y - arm);
    }
  }

  /** The RSU nearest to a point of the canvas. */
  nearest(x, y) {
    const distances = this.sites.map((site) => Math.hypot(site[0] - x, site[1] - y));
    return distances.reduce((best, distance, rsu) => (distance < distances[best] ? rsu : best), 0);
  }
}

function vehiclesOf(frame) {
  return Array.from({ length: frame.length / 3 }, (_, index) => frame.slice(3 * index, 3 * index + 3));
}
