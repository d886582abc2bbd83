import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { type EventEmitter, once } from "node:events";
import { createServer } from "node:net";

/**
 * This range is below the ports that the kernel gives to clients and to `listen(0)`. So nothing takes a test server's
 * port while that server is down.
 */
const RANGE = [20_000, 32_000] as const;
const LOOPBACK = "127.0.0.1";

/** Returns a free TCP port. While this process lives, no other caller gets the same port, even in another process. */
export async function reservePort(): Promise<number> {
  for (;;) {
    const port = randomInt(...RANGE);
    // The UDP port with the same number serves as a lock between processes.
    const lock = createSocket("udp4").bind(port, LOOPBACK).unref();
    if ((await listens(lock)) && (await isFree(port))) return port;
    lock.close();
  }
}

export function reservePorts(count: number): Promise<number[]> {
  return Promise.all(Array.from({ length: count }, reservePort));
}

async function isFree(port: number): Promise<boolean> {
  const server = createServer().listen(port, LOOPBACK);
  if (!(await listens(server))) return false;
  await once(server.close(), "close");
  return true;
}

async function listens(socket: EventEmitter): Promise<boolean> {
  try {
    await once(socket, "listening");
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
    return false;
  }
}
