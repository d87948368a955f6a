for (const picker of document.querySelectorAll("[data-panels]")) {
  const panels = picker.closest("section").querySelectorAll("[data-panel]");
  const show = () => panels.forEach((panel) => (panel.hidden = panel.dataset.panel !== picker.value));
  picker.addEventListener("change", show);
  show();
}

const examples = document.querySelectorAll("#examples article");
if (examples.length) {
  const [wrong, right, search, shown] = ["wrong", "right", "search", "shown"].map((id) =>
    document.getElementById(id),
  );
  const filter = () => {
    let count = 0;
    for (const example of examples) {
      // One digit per model: 1 where that model is right.
      const marks = example.dataset.right;
      example.hidden =
        marks[wrong.value] === "1" ||
        marks[right.value] === "0" ||
        !example.textContent.toLowerCase().includes(search.value.toLowerCase());
      count += !example.hidden;
    }
    shown.textContent = `${count} shown`;
  };
  for (const control of [wrong, right, search]) control.addEventListener("input", filter);
  filter();
}
