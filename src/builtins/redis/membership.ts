import { counted, duration } from "../../engine/words.ts";
import { printable } from "../../printable.ts";
import type { BuiltinContext } from "../builtin.ts";
import { ServiceError } from "../service-error.ts";
import type { Group, Member } from "./group.ts";
import { MarkerReceipt } from "./marker-receipt.ts";

/** A host with state adds a second consumer under this suffix, and leaves it there, so that others stay out. */
const HOLDS_STATE = ":holds-state";

/** Why a group has room for one host only. */
export function sharedStateError(sign: string): ServiceError {
  return new ServiceError(
    `${sign}. With state, each would hold part of every key's state. Stop the other, or give each its own "group"`,
    true,
  );
}

/** A consumer among the others of its group: it shows that it lives, and sees which of them do. */
export class Membership {
  /** It has made sure that it is alone in the group, and keeps others out. */
  holdsState = false;
  private readonly context: BuiltinContext;
  private readonly consumer: string;
  private readonly marker: string;
  private readonly receipt: MarkerReceipt;
  private readonly claimAfterMs: number;
  private trustFrom = 0;
  /** The connection's group on which this host last wrote its marker. */
  private markedGroup: Group | undefined;

  constructor(context: BuiltinContext, consumer: string) {
    this.context = context;
    this.consumer = consumer;
    this.marker = consumer + HOLDS_STATE;
    this.receipt = new MarkerReceipt(context.stateDir, this.marker);
    this.claimAfterMs = context.options.claim_after as number;
  }

  /** A bolt has begun to use state since the last `beat`. */
  get isBeatUrgent(): boolean {
    return this.context.usesState() && !this.holdsState;
  }

  /** After an outage, the living may look idle; and a restarted server shows the dead as just seen. */
  rejoined(): void {
    this.trustFrom = performance.now() + this.claimAfterMs;
  }

  /** Throws if the group's entries went into another folder's state, and this run has neither that nor leave to start over. */
  async enter(group: Group, hasPosition: boolean): Promise<void> {
    const members = await group.members();
    this.refuseRivals(members);
    const markers = members.map(({ name }) => String(name)).filter((name) => name.endsWith(HOLDS_STATE));
    for (const marker of markers.filter((name) => name !== this.marker || !this.receipt.exists)) {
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

  /** Returns whether it took over any entries. */
  async beat(group: Group): Promise<boolean> {
    const members = await group.members();
    const isIdleTimeTrue = performance.now() >= this.trustFrom;
    if (isIdleTimeTrue || this.isBeatUrgent) this.refuseRivals(members);
    const isFirstWithState = this.isBeatUrgent;
    await group.showAlive();
    if (isFirstWithState) this.receipt.write();
    if (isFirstWithState || this.holdsState) await this.keepMarker(group, members);
    this.holdsState ||= isFirstWithState;
    const dead = members.filter((member) => isIdleTimeTrue && this.isOther(member) && !this.lives(member));
    const holders = dead.filter(({ pending }) => pending > 0);
    for (const member of holders) await this.takeOver(group, member);
    return holders.length > 0;
  }

  /** So that the next host need not wait for this one to look dead. */
  async leave(group: Group): Promise<void> {
    const own = (await group.members()).find(({ name }) => String(name) === this.consumer);
    if (own?.pending === 0) await group.remove(this.consumer);
  }

  /** Writes the marker once on each connection, since one that is there may not be on disk, and again if it is removed. */
  private async keepMarker(group: Group, members: readonly Member[]): Promise<void> {
    if (this.markedGroup === group && members.some(({ name }) => String(name) === this.marker)) return;
    await group.addDurably(this.marker);
    this.markedGroup = group;
  }

  /** A host that holds the state already is not stopped by a newcomer that has taken nothing. */
  private refuseRivals(members: readonly Member[]): void {
    const names = members.map(({ name }) => String(name));
    const rival = members
      .filter((member) => this.isOther(member) && this.lives(member))
      .find(({ name }) => this.isBeatUrgent || names.includes(name + HOLDS_STATE));
    if (!rival) return;
    const within = `within the last ${duration(this.claimAfterMs)} ("claim_after")`;
    throw sharedStateError(`consumer "${rival.name}" has used the same group ${within}`);
  }

  private isOther({ name }: Member): boolean {
    return String(name) !== this.consumer && !String(name).endsWith(HOLDS_STATE);
  }

  private lives({ idleMs }: Member): boolean {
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
