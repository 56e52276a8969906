// A game on the npm package of the makers of Agones. It plays its part in package script, and exits
// with an error if anything is not as such a game expects.
import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { EventEmitter, once } from "node:events";
import AgonesSDK from "@google-cloud/agones-sdk";

/** @typedef {Awaited<ReturnType<AgonesSDK["getGameServer"]>>} GameServer */

const codes = { notFound: 5, alreadyExists: 6, outOfRange: 11 };

const agones = new AgonesSDK();
await agones.connect();

/** @param {unknown} error */
function fail(error) {
  throw error;
}

agones.health(fail);
setInterval(() => agones.health(fail), 200);

let latest = await agones.getGameServer();
assert.equal(latest.status.state, "Scheduled");
assert.equal(latest.objectMeta.name, process.env.GAMESERVER_NAME);
assert.equal(latest.spec.health.periodSeconds, 1);

const socket = createSocket("udp4");
socket.on("message", (_, player) => socket.send(latest.objectMeta.name, player.port, player.address));
socket.bind(latest.status.portsList[0].port);
await once(socket, "listening");

const changes = new EventEmitter();
agones.watchGameServer((server) => {
  latest = server;
  changes.emit("change");
}, fail);

/** @param {() => boolean} holds */
async function until(holds) {
  while (!holds()) {
    await once(changes, "change");
  }
}

/** @param {string} key */
function annotation(key) {
  return new Map(latest.objectMeta.annotationsMap).get(key);
}

/**
 * Waits for the state, tells the test of the step, and waits to be let on.
 * @param {string} step
 * @param {GameServer["status"]["state"]} state
 */
async function reach(step, state) {
  await until(() => latest.status.state === state);
  await agones.setAnnotation("step", step);
  await until(() => annotation("test/seen") === step);
}

async function keepCount() {
  const { beta } = agones;
  await beta.setCounterCapacity("rooms", 3);
  await beta.setCounterCount("rooms", 2);
  await beta.incrementCounter("rooms", 1);
  await assert.rejects(beta.incrementCounter("rooms", 1), { code: codes.outOfRange });
  await beta.decrementCounter("rooms", 1);
  assert.equal(await beta.getCounterCount("rooms"), 2);
  assert.equal(await beta.getCounterCapacity("rooms"), 3);
  await assert.rejects(beta.getCounterCount("doors"), { code: codes.notFound });

  await beta.appendListValue("players", "ann");
  await beta.setListCapacity("players", 2);
  await assert.rejects(beta.appendListValue("players", "ann"), { code: codes.alreadyExists });
  await beta.appendListValue("players", "bo");
  await assert.rejects(beta.appendListValue("players", "cy"), { code: codes.outOfRange });
  await beta.deleteListValue("players", "ann");
  await assert.rejects(beta.deleteListValue("players", "ann"), { code: codes.notFound });
  assert.deepEqual(await beta.getListValues("players"), ["bo"]);
  assert.equal(await beta.getListCapacity("players"), 2);
}

await reach("started", "Scheduled");
await agones.ready();
await until(() => latest.status.state === "Allocated");
assert.ok(Date.parse(annotation("agones.dev/last-allocated") ?? "") > 0);
await agones.setLabel("map", annotation("map") ?? "");
await keepCount();
await reach("playing", "Allocated");

await agones.ready();
await reach("returned", "Ready");
await agones.reserve(0);
await reach("reserved", "Reserved");
await agones.reserve(1);
await reach("expired", "Ready");
await agones.allocate();
await reach("self-allocated", "Allocated");
await agones.shutdown();
