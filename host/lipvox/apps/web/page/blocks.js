// On the audio thread: hands the microphone's sound to the page, 20 ms of 16-bit samples at a time.
registerProcessor("blocks", class extends AudioWorkletProcessor {
  block = new Int16Array(Math.round(sampleRate / 50));
  filled = 0;

  process([[samples]]) {
    for (const sample of samples ?? []) {
      this.block[this.filled++] = Math.round(Math.max(-1, Math.min(1, sample)) * 32767);
      if (this.filled === this.block.length) {
        this.port.postMessage({ samples: this.block, time: currentTime });
        this.filled = 0;
      }
    }
    return true;
  }
});
