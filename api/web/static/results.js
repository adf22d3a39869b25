// A result's page: its tables, what-if, scoring a file, and the price of a miss.

on("click", "[data-load]", async (button) => {
  await load(button.closest("[data-part]"), button.dataset.load);
  document.getElementById(button.id)?.focus();
});

on("submit", "[data-answer]", (form, event) => {
  event.preventDefault();
  load(form.querySelector("output"), form.action, { method: "POST", body: new FormData(form) });
});

// A larger file is scored by the workers, as a job.
const QUEUED_BYTES = 5e6;

function scoringRequest(form, submitter) {
  const body = new FormData(form, submitter);
  const reading = {};
  for (const { name, value } of form.querySelectorAll("[data-reading] [name]")) {
    body.delete(name);
    if (value.trim()) reading[name.replace("reading.", "")] = value;
  }
  body.set("reading", JSON.stringify(reading));
  if (!body.get("file").name) body.set("file", new File([form.querySelector("textarea").value], "rows"));
  return body;
}

async function saveScores(output, reply, fileName) {
  const download = `${fileName.replace(/\.\w+$/, "")} - predictions.csv`;
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(await reply.blob()), download }).click();
  const notices = reply.headers.get("Riskmill-Notice")?.split(", ").map(decodeURIComponent) ?? [];
  say(output, "notices ps-3", [output.dataset.saved.replace("#", () => download), ...notices]);
}

on("submit", "[data-score]", async (form, event) => {
  event.preventDefault();
  if (form.hasAttribute("aria-busy")) return;
  const [output, offer] = [form.querySelector("output"), form.querySelector("[name=allow_absent]")];
  // The offer to go on without a column repeats whatever was asked last.
  if (event.submitter !== offer) form.asked = event.submitter;
  const reviewing = form.asked?.matches("[data-review]");
  const body = scoringRequest(form, event.submitter);
  const queued = body.get("file").size > QUEUED_BYTES;
  if (queued) body.set("queue", "true");
  if (!reviewing || queued) body.delete("csrf_token");
  if (!reviewing || !body.get("previous").name) body.delete("previous");
  const url = !reviewing ? form.action : queued ? form.asked.dataset.review : form.asked.formAction;
  say(output, "", [queued ? output.dataset.sending : output.dataset.scoring]);
  form.setAttribute("aria-busy", "true");
  const reply = await ask(url, { method: "POST", body });
  form.removeAttribute("aria-busy");
  const problem = reply?.ok ? null : await problemIn(reply);
  offer.hidden = problem?.field !== "allow_absent";
  if (problem) say(output, "problem", [problem.detail]);
  else if (queued) location.assign(`/jobs/${(await reply.json()).id}`);
  else if (reviewing) output.innerHTML = await reply.text();
  else await saveScores(output, reply, body.get("file").name);
});

function showPrice(slider) {
  const section = slider.closest("[data-prices]");
  const [price, caught, missed, alarms, quiet] = JSON.parse(section.dataset.prices)[slider.value];
  const share = (part, rest) => `${part.toLocaleString()} (${Math.round((100 * part) / (part + rest))}%)`;
  const { alike, one, many } = section.dataset;
  const words = {
    price: price === null ? alike : price === 1 ? one : many.replace("#", price),
    caught: share(caught, missed),
    missed: share(missed, caught),
    false_alarms: share(alarms, quiet),
  };
  for (const element of section.querySelectorAll("[data-shows]")) element.textContent = words[element.dataset.shows];
  slider.ariaValueText = words.price;
  const again = section.querySelector("[data-again]");
  again.href = `${again.dataset.again}&miss_cost=${price ?? ""}`;
}

on("input", "[data-prices] input", showPrice);
document.querySelectorAll("[data-prices] input").forEach(showPrice);
