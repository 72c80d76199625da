const tip = document.getElementById("tip");
document.addEventListener("mousemove", (event) => {
  const text = event.target.dataset?.tip;
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  const fitsRight = event.clientX + 16 + tip.offsetWidth < innerWidth;
  tip.style.left = `${fitsRight ? event.clientX + 16 : event.clientX - 16 - tip.offsetWidth}px`;
  tip.style.top = `${Math.min(event.clientY + 12, innerHeight - tip.offsetHeight - 4)}px`;
});
