// What all pages do without loading again. Every behaviour hangs on a data attribute, and so do the words to show.

const PATIENCE = 5000;
const NO_ANSWER = document.body.dataset.noAnswer;

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest(selector);
    if (element) handle(element, event);
  });
}

function say(output, kind, lines) {
  output.replaceChildren(
    ...lines.map((line) => Object.assign(document.createElement("div"), { className: kind, textContent: line })),
  );
}

const parsed = async (reply) => new DOMParser().parseFromString(await reply.text(), "text/html");

// Returns the service's reply, or null. A request may take long, so it is given up only if two checks of health fail.
async function ask(url, options = {}) {
  const request = new AbortController();
  let misses = 0;
  const watch = setInterval(async () => {
    const answer = await fetch("/healthz", { signal: AbortSignal.timeout(PATIENCE) }).catch(() => null);
    misses = answer ? 0 : misses + 1;
    if (misses > 1) request.abort();
  }, PATIENCE);
  const reply = await fetch(url, { ...options, signal: request.signal }).catch(() => null);
  clearInterval(watch);
  return reply;
}

// A proxy in front of a stopped service answers with a page of its own.
async function problemIn(reply) {
  return (await reply?.json().catch(() => null)) ?? { detail: NO_ANSWER };
}

// Fetches HTML of our own into an element, or says what went wrong.
async function load(element, url, options) {
  const reply = await ask(url, options);
  if (reply?.ok) element.innerHTML = await reply.text();
  else say(element, "problem", [(await problemIn(reply)).detail]);
}

const ticked = (form) => [...form.querySelectorAll("[name=job]:checked")].map((box) => box.value);

on("click", "[data-confirm]", (button, event) => {
  const question = button.dataset.confirm;
  const counted = button.matches("[data-for-ticked]") ? question.replace("#", ticked(button.form).length) : question;
  if (!confirm(counted)) event.preventDefault();
});

function offerForTicked(form) {
  for (const button of form.querySelectorAll("[data-for-ticked]")) button.disabled = !ticked(form).length;
}

on("change", "[data-list]", (form, { target }) => {
  if (target.matches("[data-tick-all]")) for (const box of form.querySelectorAll("[name=job]")) box.checked = target.checked;
  offerForTicked(form);
});
addEventListener("pageshow", () => document.querySelectorAll("[data-list]").forEach(offerForTicked));

on("click", "[data-compare]", (button) => {
  location.assign(`${button.dataset.compare}?${new URLSearchParams(ticked(button.form).map((id) => ["job", id]))}`);
});

on("change", "[data-filter] select", (select) => select.form.requestSubmit());

// A job that a filter no longer lists has moved on, so its state here is out of date.
async function followList() {
  const reply = await ask(location.href);
  const fresh = reply?.ok ? await parsed(reply) : null;
  for (const cell of document.querySelectorAll("[data-live]")) {
    const now = fresh?.getElementById(cell.id);
    if (now) cell.replaceWith(now);
    else if (fresh && location.search.includes("state=")) cell.closest("tr").remove();
    else cell.classList.add("stale");
  }
  if (document.querySelector("[data-live]")) setTimeout(followList, 2000);
}
if (document.querySelector("[data-live]")) setTimeout(followList, 1000);

async function follow(progress, pause) {
  const reply = await fetch(progress.dataset.status, { signal: AbortSignal.timeout(PATIENCE) }).catch(() => null);
  const status = reply?.ok ? await reply.json().catch(() => null) : null;
  if (status?.ended || [401, 404].includes(reply?.status)) return location.reload();
  document.getElementById("away").hidden = Boolean(status);
  progress.classList.toggle("stale", !status);
  if (status) progress.innerHTML = status.html;
  if (status?.chart) drawChart(document.getElementById("preview"), status.chart);
  setTimeout(follow, pause, progress, Math.min(pause * 1.5, 1000));
}
addEventListener("DOMContentLoaded", () => document.querySelectorAll("#progress").forEach((each) => follow(each, 150)));

for (const time of document.querySelectorAll("time")) {
  const locales = navigator.language.startsWith(document.documentElement.lang) ? [] : document.documentElement.lang;
  time.textContent = new Date(time.dateTime).toLocaleString(locales, { dateStyle: "medium", timeStyle: "short" });
}

// MLflow opens its assistant on a first visit, and this service does not offer it.
localStorage.setItem("mlflow.assistant.fab.autoOpenedOnFirstLoad_v1", "true");
