import { SENDABLE_LIMIT } from '../../core/crd/size.ts';
import type { HookEvent, IndexedObject, Phase } from '../../core/generated/index.ts';
import type { Notice } from '../../core/generated/installation.ts';
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import type { JsonObject } from '../../core/json/json.ts';
import type { Claim } from '../../core/kube/copies.ts';
import { leftoversIn, mayHaveLeftovers, type Leftover } from '../../core/kube/leftovers.ts';
import type { KubeObject, ObjectRef } from '../../core/kube/object.ts';
import { objectOf } from '../../core/payload/facts.ts';
import { bytesOf, parseObject, type Payload } from '../../core/payload/payload.ts';
import type { Health } from './health.ts';

/** One object of one payload. */
export type Source = { readonly entry: IndexedObject; readonly payload: Payload };

/** An object as it should be. Most are their payload file as it stands, which is then sent without being parsed. */
export type Desired = Source & {
  readonly hash: string;
  readonly object?: KubeObject;
  /** The paths that spec.ignoreFields gives away. */
  readonly ignored?: readonly string[];
  /** The object with those fields, where `object` lacks them. */
  readonly whole?: KubeObject;
};

/** Another program has changed or removed what the payload asks for. */
export type Contest = { readonly manager: string; readonly fields: readonly string[] };

/** An object, and its place in the order. */
export type Placed = {
  readonly ref: ObjectRef;
  readonly operator?: string;
  readonly stage?: string;
  readonly phase: Phase;
  /** Given while it has its turn as a hook. */
  readonly hookEvent?: HookEvent;
};

export type Write = Placed & {
  readonly action: 'create' | 'update' | 'repair' | 'adopt';
  readonly why: string;
  readonly desired: Desired;
  readonly live?: KubeObject;
  /** For a repair of what no person did. */
  readonly contest?: Contest;
  /** For an object that was restored. */
  readonly claim?: Claim;
  /** The record once the write has succeeded, less what only the server's answer can tell. */
  readonly record: InventoryRecord;
  /** Whether the metadata of the server's answer tells all that readiness needs. */
  readonly isMetadataEnough: boolean;
};

export type Prune = Placed & {
  readonly action: 'prune';
  readonly why: string;
  readonly uid: string;
  /** Whether its record stays, without a uid, for the sake of its last Pods. */
  readonly leavesPods?: boolean;
  /** Whether it is an earlier installer's, which the payload names. */
  readonly isRetired?: boolean;
  /** The resourceVersion at which the plan has found that it may go. */
  readonly judgedAt?: string;
  /** For a serving certificate that another provider has left. It goes only as it was judged, whoever wrote it. */
  readonly isLeftover?: boolean;
};

/** What one object needs. The plan turns it into the steps that get it there. */
export type Change = Write | Prune;

/** How one object is, and what it needs. */
export type ObjectStatus = Placed & {
  readonly identity: string;
  readonly health: Health;
  /** Whether the cluster has the object as it should be, ready or not. */
  readonly isApplied?: boolean;
  /** Whether it waits because its operator is suspended. */
  readonly isSuspended?: boolean;
  /** Whether its write has failed or is refused. */
  readonly hasFailed?: boolean;
  /** Whether its resources are being rewritten, which may take many passes. */
  readonly isMigrating?: boolean;
  readonly change?: Change;
  /** What the inventory should hold before the change is made. */
  readonly record?: InventoryRecord;
  readonly notice?: Notice;
};

export function placeOf(object: ObjectRef & Omit<Placed, 'ref'>, stage = object.stage): Placed {
  const { apiVersion, kind, namespace, name, operator, phase } = object;
  return { ref: { apiVersion, kind, namespace, name }, operator, stage, phase };
}

export function bodyOf({ object, payload, entry }: Desired): JsonObject | Uint8Array {
  const bytes = bytesOf(payload, entry);
  // Indentation can make a CRD too large to send as YAML though it fits as JSON.
  return object ?? (bytes.length < SENDABLE_LIMIT ? bytes : parseObject(payload, entry));
}

export function contentOf({ object, payload, entry }: Desired): KubeObject {
  return object ?? parseObject(payload, entry);
}

/** The write as it is made to replace an object. A new object gets the fields that are given away, too. */
export function asSuccessor(write: Write): Write {
  const { desired } = write;
  return desired.whole ? { ...write, desired: { ...desired, object: desired.whole } } : write;
}

export function leftoversOf({ desired, live }: Pick<Write, 'desired' | 'live'>): Leftover[] {
  const { object, entry, payload } = desired;
  return live && mayHaveLeftovers(live) ? leftoversIn(live, object ?? objectOf(entry, payload)) : [];
}
