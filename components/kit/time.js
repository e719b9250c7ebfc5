// Moments, given in Unix seconds, in words.
const UNITS = { day: 86400, hour: 3600, minute: 60 };

/** Today's moments are only a time, and this year's have no year. */
export function moment(seconds) {
  const [date, now] = [new Date(seconds * 1000), new Date()];
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  const day =
    date.toDateString() === now.toDateString() ? {} : { year, month: "short", day: "numeric" };
  return date.toLocaleString([], { ...day, hour: "numeric", minute: "2-digit" });
}

export function ago(seconds) {
  const age = Date.now() / 1000 - seconds;
  const unit = Object.keys(UNITS).find((name) => age >= UNITS[name] * (name === "minute" ? 2 : 1));
  if (!unit) return "just now";
  return new Intl.RelativeTimeFormat("en").format(-Math.floor(age / UNITS[unit]), unit);
}
