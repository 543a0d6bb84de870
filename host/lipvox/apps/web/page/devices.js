// The browser's microphone and camera.

const PICTURE_SIDE = 480, PICTURE_SECONDS = 0.032, MOST_UNSENT_BYTES = 500_000;
// A browser's cleaning changes a voice from word to word, and the host's microphone has none.
const RAW_SOUND = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

function remedy(error, camera) {
  const devices = camera ? "microphone or camera" : "microphone";
  const without = camera ? " To go on by sound alone, switch the camera off at the top of this page." : "";
  return ({
    NotAllowedError: `The ${devices} is blocked. Allow it in the site settings beside the address, and try again.`,
    NotFoundError: `No ${devices} was found. Plug one in, or choose the host's at the top of this page.`,
  }[error.name] ?? `The ${devices} does not start. Close other programs that use it, and try again.`) + without;
}

export async function openDevices(camera, video, onLost, onGaps) {
  // Made before any waiting, since Safari starts one only during a click. A longer buffer rides out hiccups.
  const context = new AudioContext({ latencyHint: 0.04 });
  let stream, watch;
  const close = () => {
    stream?.getTracks().forEach((track) => track.stop());
    context.close();
    clearInterval(watch);
  };
  try {
    await context.audioWorklet.addModule("blocks.js");
    stream = await navigator.mediaDevices.getUserMedia({ audio: RAW_SOUND, video: camera && { facingMode: "user" } });
    if (camera) {
      video.srcObject = stream;
      await video.play();
    }
  } catch (error) {
    close();
    throw new Error(remedy(error, camera));
  }
  stream.getTracks().forEach((track) => (track.onended = onLost));
  const blocks = new AudioWorkletNode(context, "blocks", { channelCount: 1, channelCountMode: "explicit" });
  context.createMediaStreamSource(stream).connect(blocks).connect(context.destination);
  context.resume();

  // A browser that is too busy drops sound without a word. Its sound's clock then falls behind.
  let before;
  watch = setInterval(() => {
    const behind = performance.now() / 1000 - context.currentTime;
    onGaps(behind - before > 0.15);
    before = behind;
  }, 2000);

  const canvas = document.createElement("canvas");
  let picturedAt = 0;
  function picture() {
    const scale = Math.min(PICTURE_SIDE / Math.max(video.videoWidth, video.videoHeight), 1);
    [canvas.width, canvas.height] = [video.videoWidth * scale, video.videoHeight * scale];
    canvas.getContext("2d", { willReadFrequently: true }).drawImage(video, 0, 0, canvas.width, canvas.height);
    return canvas.toDataURL("image/jpeg", 0.85).split(",")[1];
  }

  // The host times a picture by the sound that came before it. A busy page gets its blocks of sound late,
  // so a picture waits here until the sound has reached the moment at which it was taken.
  function sendTo(socket) {
    const held = [];
    blocks.port.onmessage = ({ data: { samples, time } }) => {
      if (socket.readyState !== WebSocket.OPEN) return;
      socket.send(samples);
      const isDue = context.currentTime - picturedAt > PICTURE_SECONDS;
      if (camera && isDue && video.videoWidth && socket.bufferedAmount < MOST_UNSENT_BYTES) {
        picturedAt = context.currentTime;
        held.push({ at: picturedAt, jpeg: picture() });
      }
      while (held.length && held[0].at <= time) socket.send(held.shift().jpeg);
    };
  }
  return { rate: context.sampleRate, sendTo, close };
}
