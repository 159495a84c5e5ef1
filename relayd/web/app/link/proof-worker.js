// A worker that fetches a new address's proof. Only this script may connect elsewhere, and it never gets the token.

addEventListener("message", async ({ data: url }) => {
  const options = { credentials: "omit", redirect: "error", signal: AbortSignal.timeout(20_000) };
  const text = fetch(url, /** @type {RequestInit} */ (options)).then((response) => response.text());
  postMessage(await text.catch(() => null));
});
