"use strict";

// Each player holds one picture for each frame, of which the slider shows one.
for (const player of document.querySelectorAll(".player")) {
  const frames = [...player.querySelectorAll("img")];
  const slider = player.querySelector("input");
  const button = player.querySelector("button");
  let timer = null;

  const show = () => {
    frames.forEach((frame, index) => (frame.hidden = index !== slider.valueAsNumber));
    player.querySelector("output").textContent = frames[slider.valueAsNumber].alt;
  };
  const advance = () => {
    slider.value = (slider.valueAsNumber + 1) % frames.length;
    show();
  };
  const pause = () => {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
  };
  const play = () => {
    timer = setInterval(advance, 120);
    button.textContent = "Pause";
  };

  slider.addEventListener("input", () => {
    pause();
    show();
  });
  button.addEventListener("click", () => (timer === null ? play() : pause()));
  // On a reload, a browser may put the slider back where it was.
  window.addEventListener("pageshow", show);
}
