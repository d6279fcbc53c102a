// SPDX-License-Identifier: GPL-2.0
// Draws `data`, which report.c writes. Its strings only ever become text nodes.
const { header, total, timeline, events } = data;
const shootdowns = total.shootdowns;
const migrated = total.pages_migrated ?? {};
const PALETTE = ["#d9480f", "#1c7ed6", "#2f9e44", "#9c36b5", "#f59f00", "#0c8599", "#d6336c"];
const REST = "#868e96";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const show = (id, ...nodes) => document.getElementById(id).append(...nodes);
const note = (text) => html("p", { class: "note" }, text);
const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);
const box = (x, y, width, height, paint, tip) =>
  svg("rect", { x, y, width, height, ...paint }, svg("title", {}, tip));
const swatch = (colour, width) =>
  html("span", { class: "swatch", style: `background:${colour};width:${width}` });

const entries = (object) => Object.entries(object ?? {});
const ranked = (counts) => entries(counts).filter(([, n]) => n > 0).sort((a, b) => b[1] - a[1]);
const count = (n) => (n == null ? "unavailable" : n.toLocaleString("en"));
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const clock = (time) => new Date(time * 1000).toLocaleTimeString("en-GB");
function duration(ns) {
  if (ns == null) return "unavailable";
  const unit = Math.min(3, Math.floor(Math.log10(Math.max(ns, 1)) / 3));
  return `${+(ns / 1000 ** unit).toPrecision(3)} ${["ns", "µs", "ms", "s"][unit]}`;
}

const causes = ranked(shootdowns.by_cause);
const colour = (cause) => PALETTE[causes.findIndex(([name]) => name === cause)] ?? REST;

// A heading that starts with "#" is of a column of numbers.
function table(headings, rows) {
  if (!rows.length) return note("None.");
  const row = (tag, cells) => html("tr", {}, ...cells.map((cell, i) =>
    html(tag, headings[i][0] === "#" ? { class: "number" } : {}, cell ?? "")));
  return html("table", {}, row("th", headings.map((text) => text.replace("#", ""))),
    ...rows.map((cells) => row("td", cells)));
}

// Each bar is { from, to, parts: [[value, colour, tip]] }, with from and to in 0..1.
function barChart(width, height, bars, ticks) {
  const left = 48, top = 10, right = width - 30, bottom = height - 22;
  const peak = Math.max(...bars.map((bar) => bar.parts.reduce((sum, [n]) => sum + n, 0))) || 1;
  const x = (share) => left + share * (right - left);
  const chart = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img" });
  for (const share of [0, 0.5, 1]) {
    const y = bottom - share * (bottom - top);
    chart.append(svg("line", { x1: left, x2: right, y1: y, y2: y }),
      label(left - 6, y + 4, "end", short(share * peak)));
  }
  for (const { from, to, parts } of bars) {
    let y = bottom;
    for (const [value, fill, tip] of parts) {
      const size = (value / peak) * (bottom - top);
      chart.append(box(x(from), (y -= size), x(to) - x(from), size,
        { fill, "shape-rendering": "crispEdges" }, tip));
    }
  }
  chart.append(...ticks.map(([share, text]) => label(x(share), height - 5, "middle", text)));
  return chart;
}

function rateChart(height, countsOf, colourOf) {
  let elapsed = 0;
  const bars = timeline.map((point) => ({
    from: elapsed / total.seconds,
    to: (elapsed += point.seconds) / total.seconds,
    parts: countsOf(point).filter(([, n]) => n > 0).map(([name, n]) => [n / point.seconds,
      colourOf(name), `${clock(point.time)} ${name}: ${short(n / point.seconds)}/s`]),
  }));
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) =>
    [share, clock(total.time - (1 - share) * total.seconds)]);
  return barChart(1080, height, bars, ticks);
}

function histogram(title, times) {
  const heading = html("h3", {}, title);
  if (!times?.count) return html("div", {}, heading, note(times ? "None." : "Unavailable."));
  const buckets = entries(times.buckets).map(([edge, n]) => [Math.log2(edge), n]);
  const first = Math.min(...buckets.map(([slot]) => slot)) - 1;
  const slots = Math.max(...buckets.map(([slot]) => slot)) - first;
  const bars = buckets.map(([slot, n]) => ({
    from: (slot - first - 0.95) / slots,
    to: (slot - first - 0.05) / slots,
    parts: [[n, PALETTE[1], `up to ${duration(2 ** slot)}: ${count(n)}`]],
  }));
  const ticks = [];
  for (let slot = 0; slot <= slots && ticks.length < 8; slot += Math.ceil(slots / 6) || 1)
    ticks.push([slot / slots, duration(2 ** (first + slot))]);
  return html("div", {}, heading, note(`${count(times.count)} times, ${duration(times.sum_ns)} in all`),
    barChart(500, 140, bars, ticks));
}

function matrix() {
  const group = 2 ** Math.max(0, Math.ceil(Math.log2(header.cpus / 64)));
  const size = Math.ceil(header.cpus / group), edge = 34, cell = 380 / size;
  const cells = new Array(size * size).fill(0);
  for (const [sender, row] of entries(shootdowns.matrix))
    for (const [receiver, n] of entries(row))
      if (sender < header.cpus && receiver < header.cpus)
        cells[Math.floor(sender / group) * size + Math.floor(receiver / group)] += n;
  const peak = Math.max(...cells);
  const name = (i) => (group > 1 ? `CPUs ${i * group}-${(i + 1) * group - 1}` : `CPU ${i}`);
  const chart = svg("svg", { viewBox: "0 0 420 420", role: "img" },
    box(edge, edge, 380, 380, { fill: "#8881" }, "none"));
  cells.forEach((n, i) => {
    const sender = Math.floor(i / size), receiver = i % size;
    if (n > 0) chart.append(box(edge + receiver * cell, edge + sender * cell, cell, cell,
      { fill: PALETTE[0], opacity: 0.1 + 0.9 * Math.sqrt(n / peak) },
      `${name(sender)} to ${name(receiver)}: ${count(n)}`));
  });
  for (let i = 0; i < size; i += Math.ceil(size / 8))
    chart.append(label(edge + (i + 0.5) * cell, edge - 6, "middle", i * group),
      label(edge - 6, edge + (i + 0.5) * cell + 4, "end", i * group));
  return [note(`Rows send, columns receive. The darkest cell is ${count(peak)} interrupts.`), chart];
}

function ranking(rows, times) {
  const all = Array.isArray(rows) ? rows : [], shown = all.slice(0, 15);
  const hidden = all.slice(15).reduce((sum, row) => sum + row.shootdowns, 0);
  return [table(["#shootdowns", ...entries(times).map(([, title]) => `#${title}`), "#pid", "name",
    "main cause", "cgroup"], shown.map((row) => [count(row.shootdowns),
    ...entries(times).map(([key]) => duration(row[key])), row.pid, row.comm,
    ranked(row.by_cause)[0]?.[0], row.cgroup])),
  hidden ? note(`Other processes: ${count(hidden)} shootdowns.`) : ""];
}

const began = new Date((total.time - total.seconds) * 1000).toLocaleString("en-GB");
show("about", note(`${header.host}, Linux ${header.kernel}, ${header.cpus} CPUs. ` +
  `${total.seconds.toFixed(1)} s from ${began}.`));
if (!data.complete) show("about", html("p", { class: "warning" }, "The recording was cut short."));
show("figures", ...[
  [count(shootdowns.total), "shootdowns"],
  [short(shootdowns.total / total.seconds), "per second"],
  [duration(shootdowns.wait?.sum_ns), "senders waited"],
  [count(migrated.total), "pages migrated"],
  [migrated.interrupts_per_page?.toPrecision(2) ?? "–", "interrupts per page"],
  [duration(migrated.stall?.sum_ns), "asleep on moving pages"],
].map(([value, title]) => html("div", {}, html("b", {}, value), title)));
show("timeline", rateChart(220, (point) => causes.map(([name]) => [name, point.by_cause[name]]), colour),
  ...causes.map(([name]) => html("span", { class: "key" }, swatch(colour(name), ".8em"), name)));
show("moved", migrated.total ? rateChart(110, (point) => [["pages", point.pages]], () => REST)
  : note(migrated.total == null ? "Unavailable." : "None."));
show("causes", table(["cause", "#shootdowns", "#share", " "], causes.map(([name, n]) => [name, count(n),
  `${((100 * n) / shootdowns.total).toFixed(1)}%`, swatch(colour(name), `${(140 * n) / causes[0][1]}px`)])));
show("matrix", ...matrix());
show("culprits", ...ranking(total.culprits, { wait_ns: "waited" }));
show("victims", ...ranking(total.victims, { handler_ns: "in the handler", stall_ns: "asleep" }));
show("histograms", histogram("Sender's wait", shootdowns.wait), histogram("Handler", shootdowns.handler),
  histogram("Migration call", migrated.latency), histogram("Sleep on a moving page", migrated.stall));
show("routes", !migrated.routes ? note("Unavailable.") : table(["reason", "#from", "#to", "#pages", "#failed"],
  entries(migrated.routes).flatMap(([reason, sources]) => entries(sources).flatMap(([from, targets]) =>
    entries(targets).map(([to, n]) => [reason, from, to, count(n.pages), count(n.failed)])))));
show("events", table(["time", "kind", "#took", "#CPU", "#pid", "name", "cause"], events.map((event) =>
  [clock(event.time), event.kind, duration(event.duration_ns), event.cpu, event.pid, event.comm, event.cause])));
show("counters", table(["counter", "#count"], [
  ["shootdowns of a whole address space", shootdowns.full],
  ["shootdowns of a range", shootdowns.ranged],
  ["flushes of KVM guests", total.vcpu_flushes?.total],
  ["page faults under a per-VMA lock", total.faults?.vma_lock],
  ["page faults under mmap_lock", total.faults?.mmap_lock],
  ["NUMA hint faults, local", total.faults?.hint_local],
  ["NUMA hint faults, remote", total.faults?.hint_remote],
  ...["elided", "deferred", "settled"].map((name) => [`${name} by the policy`, total.policy?.stats?.[name]]),
  ...["elide", "defer"].map((verb) => [`a dry run would ${verb}`, total.policy?.stats?.[`would_${verb}`]])
    .filter(([, n]) => n),
  ...ranked(total.dropped).map(([name, n]) => [`dropped: ${name}`, n]),
].map(([name, n]) => [name, count(n)])));
