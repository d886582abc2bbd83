import { counted, duration } from "../../base/number-text.ts";
import { printable } from "../../base/printable.ts";
import type { BuiltinContext } from "../builtin.ts";
import { ServiceError } from "../service-error.ts";
import type { Group, Member } from "./group.ts";
import { MarkerFile } from "./marker-file.ts";

/**
 * A host with state adds a second consumer to the group, with this suffix after its own name. That consumer is the
 * marker. It stays after the host stops, and tells other hosts to stay out.
 */
const HOLDS_STATE = ":holds-state";

/** The error for a second host in a group whose entries go into state. `sign` says how the other host was noticed. */
export function sharedStateError(sign: string): ServiceError {
  return new ServiceError(
    `${sign}. With state, each would hold part of every key's state. Stop the other, or give each its own "group"`,
    true,
  );
}

/**
 * One consumer's membership of its group. It shows the others that it is alive, takes over the entries of dead
 * consumers, and makes sure that a host with state is alone.
 */
export class Membership {
  /**
   * True once this host has checked that it is alone in the group, and has added the marker: an extra consumer that
   * tells other hosts that this one holds the state.
   */
  holdsState = false;
  private readonly context: BuiltinContext;
  private readonly consumer: string;
  private readonly marker: string;
  private readonly markerFile: MarkerFile;
  private readonly claimAfterMs: number;
  private idleTimesValidFrom = 0;
  /**
   * The `Group` through which this host last added its `:holds-state` consumer. Each new connection has a new `Group`.
   */
  private markedGroup: Group | undefined;

  constructor(context: BuiltinContext, consumer: string) {
    this.context = context;
    this.consumer = consumer;
    this.marker = consumer + HOLDS_STATE;
    this.markerFile = new MarkerFile(context.stateDir, this.marker);
    this.claimAfterMs = context.options.claim_after as number;
  }

  /**
   * True if a bolt has begun to use state, and this host has not yet added its `:holds-state` consumer to the group.
   */
  get mustMarkGroup(): boolean {
    return this.context.usesState() && !this.holdsState;
  }

  /**
   * Call it after a reconnection. It makes this consumer ignore the idle times of the others for `claim_after`, because
   * they are wrong after an outage. Live consumers look idle, since they could not reach the server, and a restarted
   * server reports dead consumers as just seen.
   */
  rejoined(): void {
    this.idleTimesValidFrom = performance.now() + this.claimAfterMs;
  }

  /**
   * Checks, once at the start, that this host may use the group. Throws if a live consumer conflicts with it. Also
   * throws if the group's entries went into the state of another state folder, unless this run has a stored position or
   * was given `--fresh`. In those two cases it removes the other host's `:holds-state` consumer.
   */
  async enter(group: Group, hasPosition: boolean): Promise<void> {
    const members = await group.members();
    this.checkNoOtherHost(members);
    const markers = members.map(({ name }) => String(name)).filter((name) => name.endsWith(HOLDS_STATE));
    for (const marker of markers.filter((name) => name !== this.marker || !this.markerFile.exists)) {
      if (!hasPosition && !this.context.fresh) {
        throw new ServiceError(
          `the group's entries were counted in the state of consumer "${marker.slice(0, -HOLDS_STATE.length)}", so ` +
            'this run would hold only a part. Run it with that state folder, choose a new "group", or pass --fresh',
          true,
        );
      }
      await group.remove(marker);
    }
  }

  /** Shows that this consumer is alive, and takes over the entries of dead ones. Returns whether it took over any. */
  async heartbeat(group: Group): Promise<boolean> {
    const members = await group.members();
    const areIdleTimesValid = performance.now() >= this.idleTimesValidFrom;
    if (areIdleTimesValid || this.mustMarkGroup) this.checkNoOtherHost(members);
    const isFirstWithState = this.mustMarkGroup;
    await group.resetIdleTime();
    if (isFirstWithState) this.markerFile.write();
    if (isFirstWithState || this.holdsState) await this.keepMarker(group, members);
    this.holdsState ||= isFirstWithState;
    const dead = members.filter((member) => areIdleTimesValid && this.isOther(member) && !this.isAlive(member));
    const holders = dead.filter(({ pending }) => pending > 0);
    for (const member of holders) await this.takeOver(group, member);
    return holders.length > 0;
  }

  /**
   * Removes this consumer from the group if it has no unacked entries, so that the next host need not wait until this
   * one looks dead.
   */
  async leave(group: Group): Promise<void> {
    const own = (await group.members()).find(({ name }) => String(name) === this.consumer);
    if (own?.pending === 0) await group.remove(this.consumer);
  }

  /**
   * Makes sure that the group has this host's marker, the `:holds-state` consumer. It is written once on each
   * connection, since an existing one may not be on the server's disk, and again whenever it is missing.
   */
  private async keepMarker(group: Group, members: readonly Member[]): Promise<void> {
    if (this.markedGroup === group && members.some(({ name }) => String(name) === this.marker)) return;
    await group.addDurably(this.marker);
    this.markedGroup = group;
  }

  /**
   * Throws if another live consumer conflicts with this one. If this host is just starting to use state, any live
   * consumer conflicts. Otherwise only one that has a `:holds-state` marker does, so that a new consumer cannot stop
   * the host that holds the state.
   */
  private checkNoOtherHost(members: readonly Member[]): void {
    const names = members.map(({ name }) => String(name));
    const other = members
      .filter((member) => this.isOther(member) && this.isAlive(member))
      .find(({ name }) => this.mustMarkGroup || names.includes(name + HOLDS_STATE));
    if (!other) return;
    const within = `within the last ${duration(this.claimAfterMs)} ("claim_after")`;
    throw sharedStateError(`consumer "${other.name}" has used the same group ${within}`);
  }

  private isOther({ name }: Member): boolean {
    return String(name) !== this.consumer && !String(name).endsWith(HOLDS_STATE);
  }

  private isAlive({ idleMs }: Member): boolean {
    return idleMs < this.claimAfterMs;
  }

  private async takeOver(group: Group, { name, idleMs }: Member): Promise<void> {
    const { label, log } = this.context;
    const { taken, missed } = await group.claim(name, this.claimAfterMs);
    const owner = `consumer "${printable(String(name))}", which has been silent for ${duration(idleMs)}`;
    if (taken > 0) log("info", label, `took over ${counted(taken, "record")} from ${owner}`);
    if (missed > 0) {
      const fate = "were deleted from the stream unprocessed, unless another consumer has just taken them";
      log("warn", label, `${counted(missed, "record")} of ${owner}, ${fate}`);
    }
  }
}
