// A worker that reads one URL. It alone may ask another address, and it is never given the token.

addEventListener("message", async ({ data: url }) => {
  const options = { credentials: "omit", redirect: "error", signal: AbortSignal.timeout(20_000) };
  const text = fetch(url, /** @type {RequestInit} */ (options)).then((response) => response.text());
  postMessage(await text.catch(() => null));
});
