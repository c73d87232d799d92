import type { Stage } from '../../core/generated/index.ts';
import type { Notice } from '../../core/generated/installation.ts';
import type { HookRun, Inventory } from '../../core/generated/inventory.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Change, ObjectStatus } from './change.ts';
import type { Rollout } from './installation.ts';
import type { Failure, Step } from './step.ts';

/** `wait` is the real thing. `no-wait` waits only for what the next write needs, and `forecast` for nothing. */
export type WaitMode = 'wait' | 'no-wait' | 'forecast';

/** Why the Installation goes no further. */
export type Hold = {
  /** `asked` is as the administrator wants it, `fault` needs someone to act, and `passing` ends by itself. */
  readonly cause: 'asked' | 'fault' | 'passing';
  readonly reason: string;
  readonly message: string;
  /** How many stages may go ahead. Undefined when the update may not even begin. */
  readonly openStages?: number;
  /** Tells the pause after infrastructure from a gate. */
  readonly isPause?: boolean;
};

/** Stands for the hold among the identities of objects. */
export const HOLD = 'hold';

export const REQUESTED = 'Requested';
export const PAUSED_MESSAGE =
  'Infrastructure ready - deployment paused. Remove annotation to resume deployment of services';

/** Whether the hold keeps the Installation on the course that it was on before. */
export const isFrozen = (hold: Hold | undefined): boolean => hold !== undefined && hold.openStages === undefined;

export type StagePlan = {
  readonly stage: Stage;
  /** Whether its turn has come. Until then its objects are only kept as they were. */
  readonly isOpen: boolean;
  /** Whether the next stage may follow. */
  readonly isPassed: boolean;
  readonly objects: readonly ObjectStatus[];
  /** How far the hooks of its operators have come, once it is open. */
  readonly hookRuns?: readonly HookRun[];
};

/** The hashes of Secrets, by namespace/name. */
export type Hashes = Readonly<Record<string, string>>;

export type RolloutProgress = {
  readonly rollout: Rollout;
  readonly state: 'queued' | 'running' | 'finished' | 'failed';
  readonly reason: string;
  readonly message: string;
  /** Fixed when it starts. */
  readonly hashes?: Hashes;
  /** It had ended before it was restored, so only its status is written again. */
  readonly isPast?: boolean;
};

export type SecretSync = {
  /** The next status.secretHashes. */
  readonly hashes: Hashes;
  readonly isInSync: boolean;
  readonly message: string;
};

export type SecretPlan = SecretSync & {
  readonly seen: Inventory['secrets'];
  /** The resourceVersion of each Secret that was seen. */
  readonly versions: Readonly<Record<string, string>>;
  readonly rollouts: readonly RolloutProgress[];
  /** Whether restarts are under way or still to come. */
  readonly isRolling: boolean;
};

/** Every object that is in play, in the order of its turn. */
export type Objects = {
  /** Namespaces and new CRDs, which come before every stage. */
  readonly foundation: readonly ObjectStatus[];
  readonly stages: readonly StagePlan[];
  /** Objects that are no longer wanted. */
  readonly leaving: readonly ObjectStatus[];
};

/** What can be done now, and how everything stands. `plan` prints it, `apply/` does it, and status is read from it. */
export type Plan = Objects & {
  readonly target: Payload;
  readonly hold?: Hold;
  /** Why the inventory or a revision could not be stored at the last try. */
  readonly recordFailure?: Failure;
  readonly secrets: SecretPlan;
  /** In the order in which they are made. One that is refused has no steps. */
  readonly changes: readonly Change[];
  readonly steps: readonly Step[];
  /** As it is stored before the first object is written, so that a crash loses track of nothing. */
  readonly inventory: Inventory;
  readonly notices: readonly Notice[];
};

export function objectsOf({ foundation, stages, leaving }: Objects): ObjectStatus[] {
  return [...foundation, ...stages.flatMap((stage) => stage.objects), ...leaving];
}
