// Timing bars. A chain's calls share one scale, without the gaps in which the model was thinking.

export function drawBars(chain) {
  const runs = [...chain.querySelectorAll(".call")].map((call) => {
    const { from, took, status } = call.dataset;
    const length = status === "in_progress" ? Math.max(1, Date.now() - from) : Number(took);
    return { bar: call.querySelector(".bar"), start: Number(from), length };
  });
  const letters = [...chain.querySelectorAll(".tool")].map((tool) => tool.title.length);
  chain.style.setProperty("--letters", Math.max(0, ...letters));
  runs.sort((a, b) => a.start - b.start);

  let idle = 0;
  let reached = 0;
  for (const run of runs) {
    idle += Math.max(0, run.start - reached);
    reached = Math.max(reached, run.start + run.length);
    run.start -= idle;
  }
  const percent = (ms) => `${((100 * ms) / Math.max(1, reached - idle)).toFixed(1)}%`;
  for (const { bar, start, length } of runs) {
    bar.style.setProperty("--from", percent(start));
    bar.style.setProperty("--length", percent(length));
  }
}
