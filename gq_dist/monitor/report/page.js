// Finds, sorts and rearranges the clusters. The page is whole without it.
const [form, list] = ["form", "main"].map((tag) => document.querySelector(tag));
const clusters = [...list.children];
const { find, sort, gallery, count } = form.elements;

function matches(cluster, wanted) {
  const texts = [...cluster.querySelectorAll("figcaption b, .values span b, .medoid")];
  const number = /^\d+$/.test(wanted); // 7 should not find 17
  const fits = (text) => (number ? text === wanted : text.toLowerCase().includes(wanted));
  return cluster.dataset.label === wanted || texts.some((each) => fits(each.textContent));
}

function filter() {
  const wanted = find.value.trim().toLowerCase();
  for (const cluster of clusters) cluster.hidden = wanted !== "" && !matches(cluster, wanted);
  count.value = wanted && `${clusters.filter((each) => !each.hidden).length} found`;
}

function arrange() {
  const [sign, key] = [sort.value[0] === "-" ? -1 : 1, sort.value.slice(1)];
  const rank = ({ dataset }) => (key !== "label" && dataset.size === "0" ? 1e308 : sign * dataset[key]);
  list.append(...clusters.toSorted((a, b) => rank(a) - rank(b)));
}

function setGallery(wanted) {
  gallery.checked = wanted;
  list.classList.toggle("gallery", wanted);
}

function reveal(event) {
  const link = event.target.closest("a");
  if (!link) return;
  event.preventDefault(); // in a notebook's frame, a link would load the notebook
  const cluster = document.getElementById(link.getAttribute("href").slice(1));
  if (cluster.hidden) find.value = "";
  filter();
  setGallery(false);
  cluster.scrollIntoView();
}

form.hidden = false;
form.addEventListener("submit", (event) => event.preventDefault());
find.addEventListener("input", filter);
sort.addEventListener("change", arrange);
gallery.addEventListener("change", () => setGallery(gallery.checked));
document.addEventListener("click", reveal);
