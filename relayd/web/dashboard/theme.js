// Picks the light or the dark colours of the web app, as the system does.

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const follow = () => (document.documentElement.dataset.theme = prefersDark.matches ? "dark" : "light");

prefersDark.addEventListener("change", follow);
follow();

export {};
