// Starts the page, and keeps the table, the scatter plot and the chosen scene in step with the view.

function explore(scenes) {
  for (const part of document.querySelectorAll(".needs-script")) part.hidden = false;
  const view = new View(update);
  const scatter = new Scatter(scenes, view);
  const table = new SceneTable(scenes, view, (row) => scatter.point(row));
  const drawer = new Drawer(scenes, view, table);

  function update() {
    const listed = listedRows(scenes, view);
    const chosen = scenes.names.indexOf(view.get("scene"));
    table.show(listed, chosen);
    scatter.show(listed, chosen);
    drawer.show(chosen, listed);
  }

  update();
  if (location.hash.startsWith(VIEW_PREFIX)) byId("scenes").scrollIntoView();
  return table;
}

prepareDownloads();
const scenes = await Scenes.load();
if (byId("drawer")) {
  preparePrinting(explore(scenes));
} else {
  byId("details").replaceChildren(...(await detailsOf(scenes, 0)));
  preparePrinting(null);
}
document.body.classList.add("ready");
