// Tells the server the viewer's time zone, and loads again a page whose days were cut in another.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const cookie = `observatory_zone=${zone}`;
const isSet = () => document.cookie.split("; ").includes(cookie);

if (!isSet()) {
  document.cookie = `${cookie}; path=/; max-age=31536000; samesite=lax`;
  const used = document.querySelector("[data-zone]")?.dataset.zone;
  if (used && used !== zone && isSet()) location.reload();
}
