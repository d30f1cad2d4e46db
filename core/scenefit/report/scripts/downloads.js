// Makes the figures' links work when the page is sent without its folder.

function prepareDownloads() {
  // The page holds each picture once, where it shows it. That of a figure with photographs is a JPEG.
  for (const link of document.querySelectorAll("a[data-shown]")) {
    link.href = link.closest("figure").querySelector("img").src;
    link.download = link.dataset.shown;
    link.textContent = link.download.split(".").at(-1).toUpperCase();
  }
  // Browsers refuse to follow a data URL of more than a few megabytes, but take a blob of any size.
  for (const link of document.querySelectorAll("a[download]")) {
    const toBlob = () => {
      const [, type, base64] = link.getAttribute("href").split(/^data:|;base64,/);
      link.href = URL.createObjectURL(new Blob([bytesOf(base64)], { type }));
    };
    link.addEventListener("click", toBlob, { once: true });
  }
}
