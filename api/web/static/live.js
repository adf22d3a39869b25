// Keeps a running job's page current, and loads the whole page again when the job ends.
async function refresh() {
  try {
    const reply = await fetch(location.href);
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("live");
    if (fresh && !fresh.hasAttribute("data-running")) return location.reload();
    if (fresh) document.getElementById("live").replaceWith(fresh);
  } catch {
    // The service is restarting; the job goes on without it.
  }
  setTimeout(refresh, 1000);
}

if (document.querySelector("#live[data-running]")) setTimeout(refresh, 500);
