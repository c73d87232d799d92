import { summarize, unique } from '../../core/lists.ts';
import { DEPLOYMENT_STAGE, INFRASTRUCTURE_ONLY, UPDATE_TARGET_STAGE } from '../../core/names.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Stage } from '../../core/generated/index.ts';
import type { Installation } from '../model/installation.ts';
import type { Situation } from '../model/snapshot.ts';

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

export const REQUESTED = 'Requested';
export const PAUSED_MESSAGE =
  'Infrastructure ready - deployment paused. Remove annotation to resume deployment of services';

export function knownVersions({ image, inventory }: Pick<Situation, 'image' | 'inventory'>): string[] {
  const stored = inventory.revisions.filter((revision) => revision.complete);
  return unique([...stored.map((revision) => revision.version), image.index.version]);
}

/** The digest of the payload that spec.targetVersion names. A pinned version stays put even if its name is reused. */
export function wantedDigest(situation: Pick<Situation, 'image' | 'inventory' | 'installation'>): string | undefined {
  const { image, inventory, installation } = situation;
  const { targetVersion } = installation.spec;
  if (!targetVersion) return image.index.digest;
  const stored = inventory.revisions.filter((revision) => revision.complete).toReversed();
  const candidates = [...stored.filter(({ digest }) => digest === inventory.target), image.index, ...stored];
  return candidates.find(({ version }) => version === targetVersion)?.digest;
}

export function isSettledAt(payload: Payload, { inventory }: Situation): boolean {
  return inventory.target === payload.index.digest && inventory.settled === true;
}

/** A value that the admission policy would have refused. */
export function annotationFault({ installation }: Situation, stages: readonly Stage[]): string | undefined {
  const { deploymentStage: pause, updateTargetStage: gate } = installation;
  const names = stages.map((stage) => stage.name);
  if (pause !== undefined && pause !== INFRASTRUCTURE_ONLY) {
    return `${DEPLOYMENT_STAGE} is "${pause}", but its only value is "${INFRASTRUCTURE_ONLY}"`;
  }
  return gate === undefined || names.includes(gate)
    ? undefined
    : `${UPDATE_TARGET_STAGE}: there is no stage "${gate}". Use one of: ${names.join(', ')}`;
}

/** In another namespace the engine would find no inventory, and install a second copy beside the first. */
export function namespaceFault({ name, status }: Installation, { index }: Payload): string | undefined {
  return (status.namespace ?? index.namespace) === index.namespace
    ? undefined
    : `The Installation "${name}" keeps its records in ${status.namespace}, not in ${index.namespace}. ` +
        'Keep the payload\'s "namespace", or uninstall first';
}

export function holdOf(situation: Situation): Hold | undefined {
  const { installation, image, wanted, blocks } = situation;
  const { payloadDigest, targetVersion } = installation.spec;
  const move = namespaceFault(installation, image);
  if (move) return { cause: 'fault', reason: 'NamespaceChanged', message: move };
  if (payloadDigest && payloadDigest !== image.index.digest) {
    const [needed, running] = [payloadDigest, image.index.digest].map((digest) => digest.slice(0, 12));
    const message = `Waiting for a controller with payload ${needed}; the running one has ${running}`;
    return { cause: 'passing', reason: 'WaitingForController', message };
  }
  if (!wanted) {
    const known = knownVersions(situation);
    const message = known.includes(targetVersion ?? '')
      ? `The stored copy of version ${targetVersion} is missing or damaged. Run the image of that version instead`
      : `spec.targetVersion "${targetVersion}" is unknown. Known versions: ${known.join(', ')}`;
    return { cause: 'fault', reason: 'UnknownVersion', message };
  }
  if (isSettledAt(wanted, situation)) return undefined;

  const fault = annotationFault(situation, wanted.index.stages);
  if (fault) return { cause: 'fault', reason: 'InvalidAnnotation', message: fault };
  if (blocks[0]) {
    const messages = blocks.map((block) => block.message);
    return { cause: 'fault', reason: blocks[0].reason, message: summarize(messages, 20, '\n') };
  }
  return requestedHold(situation, wanted);
}

function requestedHold({ installation }: Situation, { index }: Payload): Hold | undefined {
  const { stages, version } = index;
  const gate = installation.updateTargetStage;
  const beforeGate = gate === undefined ? stages.length : stages.findIndex(({ name }) => name === gate) + 1;
  const beforePause = installation.deploymentStage ? stages.filter((stage) => stage.infrastructure).length : Infinity;
  const openStages = Math.min(beforeGate, beforePause);
  const next = stages[openStages]?.name;
  if (next === undefined) return undefined;
  const gated =
    `Update to ${version} is held after stage ${gate}. ` +
    `To go on, set the annotation ${UPDATE_TARGET_STAGE} to ${next} or a later stage, or remove it`;
  const isPause = beforePause <= beforeGate;
  return { cause: 'asked', reason: REQUESTED, openStages, isPause, message: isPause ? PAUSED_MESSAGE : gated };
}
