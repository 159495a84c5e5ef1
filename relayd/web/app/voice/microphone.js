// One recording. The microphone is open for no longer than that.

/** @type {Record<string, string>} */
const FAILURES = {
  NotAllowedError: "The microphone is blocked. Allow it in the browser's settings for this page.",
  NotFoundError: "This device has no microphone.",
  NotReadableError: "The microphone did not start. Another app may be using it.",
};

/**
 * Resolves once it is recording, or fails with words for the user.
 * @param {AbortSignal} until Ends it, even while the browser still asks for permission.
 * @returns {Promise<{recording: Promise<Blob>} | undefined>} Nothing if it ended before it began.
 */
export async function record(until) {
  /** @type {MediaStream | undefined} */
  let stream;
  const release = () => {
    for (const track of stream?.getTracks() ?? []) track.stop();
  };
  try {
    stream = await navigator.mediaDevices.getUserMedia({ audio: { channelCount: 1 } });
    if (until.aborted) return void release();
    const recorder = new MediaRecorder(stream, { audioBitsPerSecond: 48_000 });
    // `dataavailable` also fires if the recorder fails, or the microphone is unplugged.
    const recording = new Promise((done) => (recorder.ondataavailable = ({ data }) => done(data)));
    recorder.start();
    until.addEventListener("abort", () => {
      recorder.stop();
      release();
    });
    return { recording };
  } catch (cause) {
    release();
    throw new Error(FAILURES[/** @type {Error} */ (cause).name] ?? "This browser cannot record.", { cause });
  }
}
