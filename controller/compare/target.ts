import type { Stage } from '../../core/generated/index.ts';
import type { Inventory } from '../../core/generated/inventory.ts';
import { unique } from '../../core/lists.ts';
import { DEPLOYMENT_STAGE, INFRASTRUCTURE_ONLY, UPDATE_TARGET_STAGE } from '../../core/names.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Installation } from '../model/installation.ts';
import type { Hold } from '../model/plan.ts';
import type { Records } from '../model/snapshot.ts';
import { upgradeFault } from './upgrade-from.ts';

export function knownVersions(inventory: Inventory, bundledPayload: Payload): string[] {
  const stored = inventory.revisions.filter((revision) => revision.complete);
  return unique([...stored.map((revision) => revision.version), bundledPayload.index.version]);
}

/** The digest of the payload that spec.targetVersion names. A pinned version stays put even if its name is reused. */
function askedDigest({ spec }: Installation, inventory: Inventory, { index }: Payload): string | undefined {
  if (!spec.targetVersion) return index.digest;
  const stored = inventory.revisions.filter((revision) => revision.complete).toReversed();
  const candidates = [...stored.filter(({ digest }) => digest === inventory.target), index, ...stored];
  return candidates.find(({ version }) => version === spec.targetVersion)?.digest;
}

/** It stays given up until another payload is asked for, or this one again, or the setting is switched off. */
export function abandonedIn(
  installation: Installation,
  inventory: Inventory,
  bundled: Payload,
): Inventory['abandoned'] {
  const { abandoned } = inventory;
  const isSame = abandoned?.digest === askedDigest(installation, inventory, bundled);
  return installation.spec.rollbackOnFailure && isSame && abandoned?.request === installation.requests?.forVersion
    ? abandoned
    : undefined;
}

export function wantedDigest(installation: Installation, inventory: Inventory, bundled: Payload): string | undefined {
  return abandonedIn(installation, inventory, bundled)?.fallback ?? askedDigest(installation, inventory, bundled);
}

export function isSettledAt(payload: Payload, inventory: Inventory): boolean {
  return inventory.target === payload.index.digest && inventory.settled === true;
}

/** A value that the admission policy would have refused. */
export function annotationFault(installation: Installation, stages: readonly Stage[]): string | undefined {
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

function unknownVersion({ installation, inventory, bundledPayload }: Records): string {
  const [version = '', known] = [installation.spec.targetVersion, knownVersions(inventory, bundledPayload)];
  return known.includes(version)
    ? `The stored copy of version ${version} is missing or damaged. Run the image of that version instead`
    : `spec.targetVersion "${version}" is unknown. Known versions: ${known.join(', ')}`;
}

/** What in the Installation itself keeps it from moving to the wanted payload. */
export function obstacleIn(records: Records): Hold | undefined {
  const { installation, inventory, bundledPayload, wanted } = records;
  const { payloadDigest } = installation.spec;
  const move = namespaceFault(installation, bundledPayload);
  if (move) return { cause: 'fault', reason: 'NamespaceChanged', message: move };
  if (payloadDigest && payloadDigest !== bundledPayload.index.digest) {
    const [needed, running] = [payloadDigest, bundledPayload.index.digest].map((digest) => digest.slice(0, 12));
    const message = `Waiting for a controller with payload ${needed}; the running one has ${running}`;
    return { cause: 'passing', reason: 'WaitingForController', message };
  }
  if (!wanted) return { cause: 'fault', reason: 'UnknownVersion', message: unknownVersion(records) };
  const leap = upgradeFault(wanted, inventory);
  if (leap) return { cause: 'fault', reason: 'UnsupportedUpgrade', message: leap };
  const fault = isSettledAt(wanted, inventory) ? undefined : annotationFault(installation, wanted.index.stages);
  return fault === undefined ? undefined : { cause: 'fault', reason: 'InvalidAnnotation', message: fault };
}

/** The wanted payload, if it has not begun and only the preflight can keep it from beginning. */
export function payloadToBegin(records: Records): Payload | undefined {
  const { wanted, inventory } = records;
  return wanted?.index.digest === inventory.target || obstacleIn(records) ? undefined : wanted;
}

/** The payload that objects are moved to. A frozen Installation stays on the course that it was on. */
export function targetOf({ revisions, inventory, wanted, bundledPayload }: Records, isFrozen: boolean): Payload {
  return (isFrozen ? revisions.get(inventory.target ?? '') : undefined) ?? wanted ?? bundledPayload;
}

/** The available version while a pin keeps it back. It is stored too, so that `plan --to` can show it. */
export function offeredPayload({ installation, inventory, bundledPayload, wanted }: Records): Payload | undefined {
  const { targetVersion = bundledPayload.index.version } = installation.spec;
  // While the pinned version has yet to begin, the copy might take the place of that one's.
  const isAtPin = wanted !== undefined && isSettledAt(wanted, inventory);
  return isAtPin && targetVersion !== bundledPayload.index.version ? bundledPayload : undefined;
}
