// The API is wherever this script came from. Only GET is used, so that a CDN can answer.
const API = new URL(".", document.currentScript?.src ?? location.href);
const TIMEOUT_MS = 15000;

const urlOf = (path, query) => new URL(`${path}?${new URLSearchParams(query)}`, API).href;

// Resolves to {answer} or {problem}, and never rejects.
async function ask(path, query, signal) {
  try {
    const reply = await fetch(urlOf(path, query), {
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    if (reply.status === 429) return { problem: { code: "throttled", outage: true } };
    if (reply.status < 500) {
      const body = await reply.json();
      if (reply.ok) return { answer: body };
      if (body.code) return { problem: body };
    }
  } catch {
    // The network, the timeout, or a reply that is not the API's: all are an outage.
  }
  return { problem: { code: "down", outage: true } };
}

// Asks of one kind. A newer one cancels the older, whose reply is then never shown.
class Channel {
  #controller;
  isWaiting = false;

  cancel() {
    this.#controller?.abort();
    this.isWaiting = false;
  }

  async ask(path, query, show) {
    this.cancel();
    const { signal } = (this.#controller = new AbortController());
    this.isWaiting = true;
    const result = await ask(path, query, signal);
    if (signal.aborted) return;
    this.isWaiting = false;
    show(result);
  }
}
