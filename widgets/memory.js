// Stores an explorer's settings in its cell's metadata. views/memory.py reads them back when the
// cell runs, and irlab/saving.py turns the scene into a picture when the notebook is saved.

function remember(model) {
  const { cell: cellId, key, header, position, record, widget, drawing } = model.get("memory");
  // Only JupyterLab and Jupyter Notebook have a notebook behind their widgets.
  const cells = model.widget_manager?.context?.model?.cells ?? [];
  const cell = [...cells].find(({ id }) => id === cellId);
  if (!cell) return;
  const live = { widget, drawing, scene: model.get("scene") };
  const explorers = { ...cell.getMetadata(key)?.explorers, [position]: { ...record, live } };
  cell.setMetadata(key, { ...header, explorers });
}
