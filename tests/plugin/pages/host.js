// Stands where RemNote's page does: it holds a plugin's frame, and passes its messages to a test.

let socket = null;
let frame = null;

function dial() {
  socket = new WebSocket(`ws://127.0.0.1:${new URLSearchParams(location.search).get("port")}`);
  socket.onmessage = ({ data }) => obey(JSON.parse(data));
  socket.onclose = () => {
    document.body.replaceChildren();
    dial(); // The next test picks up.
  };
}

function obey({ load, url, message, fromSibling }) {
  if (url) {
    frame = sandboxedFrame({ src: url });
    frame.dataset.load = load;
    document.body.replaceChildren(frame);
  } else if (fromSibling) {
    const post = `parent.frames[0].postMessage(${JSON.stringify(fromSibling)}, "*");`;
    const sibling = sandboxedFrame({ srcdoc: `<script>${post}</script>` });
    sibling.onload = () => socket.send("{}");
    document.body.append(sibling);
  } else if (!message) {
    socket.send("{}"); // The test wants to know that we are here.
  } else if (frame.dataset.load === String(load)) {
    frame.contentWindow.postMessage(message, "*");
  }
}

function sandboxedFrame(source) {
  return Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts" }, source);
}

window.onmessage = ({ source, data }) => {
  if (source && source === frame?.contentWindow) {
    socket.send(JSON.stringify({ load: Number(frame.dataset.load), message: data }));
  }
};

dial();
