export const ICONS = {
  up: "M6 14l6-6 6 6",
  down: "M6 10l6 6 6-6",
  check: "M5 12.5l4.5 4.5L19 7.5",
  files: "M4 6h16M9 12h11M9 18h11M5 12h.01M5 18h.01",
  split: "M4 5h16v14H4zM12 5v14",
  whitespace: "M17 4v16M13 4v16M19 4h-9a4 4 0 000 8h3",
  comment: "M4 5h16v11H10l-4 4v-4H4z",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  search: "M11 4a7 7 0 100 14 7 7 0 000-14zM16 16l4 4",
};
