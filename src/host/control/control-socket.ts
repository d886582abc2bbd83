import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../base/user-error.ts";

const SOCKET_NAME = /^run-(\d+)-\w+\.sock$/;
/** Operating systems limit the length of a socket's path. This length is below all of their limits. */
const LONGEST_PATH = 100;

export interface ControlSocket {
  close(): void;
}

/**
 * Listens on a socket in the state folder. The socket takes control commands, and also marks the topology as running. A
 * host listens first and looks for other hosts afterwards, so two hosts that start together cannot both miss each
 * other.
 */
export async function claimStateDir(
  stateDir: string,
  topologyName: string,
  serve: (client: Socket) => void,
): Promise<ControlSocket> {
  const name = `run-${process.pid}-${randomBytes(3).toString("hex")}.sock`;
  const clients = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (client) => {
    clients.add(client);
    client.on("error", () => client.destroy()).on("close", () => clients.delete(client));
    serve(client);
  });
  const close = () => {
    server.close();
    for (const client of clients) client.destroySoon();
    rmSync(join(stateDir, name), { force: true });
  };
  try {
    await viaShortPath(stateDir, name, (path) => once(server.listen(path), "listening"));
    chmodSync(join(stateDir, name), 0o600);
  } catch (error) {
    close();
    throw new UserError(
      `cannot use ${stateDir}: ${(error as Error).message}. Choose another folder with --state-dir.`,
      1,
    );
  }
  const otherHost = await findHost(stateDir, name);
  if (!otherHost) return { close };
  otherHost.socket.destroy();
  close();
  throw new UserError(
    `the topology ${topologyName} is already running, as process ${otherHost.pid}. Stop it first, or give this run its own --state-dir.`,
    1,
  );
}

/** Connects to the host that is using this state folder, if there is one. Removes the sockets of dead hosts. */
export async function findHost(
  stateDir: string,
  except?: string,
): Promise<{ socket: Socket; pid: number } | undefined> {
  for (const name of existsSync(stateDir) ? readdirSync(stateDir) : []) {
    const pid = SOCKET_NAME.exec(name)?.[1];
    if (!pid || name === except) continue;
    try {
      return await viaShortPath(stateDir, name, async (path) => {
        const socket = connect(path);
        await once(socket, "connect");
        return { socket, pid: Number(pid) };
      });
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (code !== "ECONNREFUSED" && code !== "ENOENT")
        throw new UserError(`cannot reach process ${pid}: ${message}`, 1);
      rmSync(join(stateDir, name), { force: true });
    }
  }
  return undefined;
}

async function viaShortPath<T>(dir: string, name: string, use: (path: string) => Promise<T>): Promise<T> {
  if (Buffer.byteLength(join(dir, name)) <= LONGEST_PATH) return use(join(dir, name));
  const scratch = mkdtempSync(join(tmpdir(), "polybolt-"));
  try {
    symlinkSync(dir, join(scratch, "s"));
    return await use(join(scratch, "s", name));
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
