// Makes the figures' links work when the page is sent without its folder.

function prepareDownloads() {
  // The page holds each PNG once, as the picture that it shows.
  for (const link of document.querySelectorAll("a[data-shown]")) {
    Object.assign(link, { href: link.closest("figure").querySelector("img").src, download: link.dataset.shown });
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
