/** What each command of an administrator changes in the Installation. */
import { withValue, type JsonObject } from '../../core/json/json.ts';
import { DEPLOYMENT_STAGE, UPDATE_TARGET_STAGE } from '../../core/names.ts';
import { InputError, suggest } from '../../core/problems.ts';
import { heedsRequests, type Installation } from '../model/installation.ts';
import { managerOf } from '../model/requests.ts';

export type Request =
  | { readonly command: 'upgrade'; readonly to?: string; readonly until?: string; readonly pin?: boolean }
  | { readonly command: 'rollback'; readonly to?: string }
  | { readonly command: 'promote' }
  | { readonly command: 'suspend'; readonly operator?: string; readonly reason?: string }
  | { readonly command: 'resume'; readonly operator?: string };

/** One field of the Installation. Without a value it is removed. `effect` says in words what comes of it. */
export type Edit = { readonly path: readonly string[]; readonly value?: string | boolean; readonly effect: string };

/** `version` is the one that it is to end at, if the command chooses one. */
export type Edits = { readonly edits: readonly Edit[]; readonly version?: string };

const annotation = (key: string): string[] => ['metadata', 'annotations', key];
const suspendPath = (operator: string | undefined): string[] => [
  'spec',
  ...(operator ? ['operators', operator] : []),
  'suspend',
];
const when = (applies: unknown, edit: Edit): Edit[] => (applies ? [edit] : []);

function oneOf(kind: string, name: string, known: readonly string[]): string {
  if (known.includes(name)) return name;
  throw new InputError(
    known.length > 0
      ? { message: `there is no ${kind} "${name}"`, remedy: suggest(name, known) }
      : { message: `the Installation's status names no ${kind} yet`, remedy: 'Is the controller running?' },
  );
}

function gateAt(stage: string | undefined, { updateTargetStage, deploymentStage }: Installation): Edit[] {
  const effect = stage === undefined ? `lift the gate after ${updateTargetStage}` : `hold after the stage ${stage}`;
  return [
    ...when(stage !== updateTargetStage, { path: annotation(UPDATE_TARGET_STAGE), value: stage, effect }),
    ...when(deploymentStage, { path: annotation(DEPLOYMENT_STAGE), effect: 'lift the pause after the infrastructure' }),
  ];
}

const unsuspended = ({ spec }: Installation): Edit[] =>
  when(spec.suspend, { path: suspendPath(undefined), effect: 'lift the suspension' });

function moveTo(
  version: string,
  pin: string | undefined,
  until: string | undefined,
  installation: Installation,
): Edits {
  const { spec, status } = installation;
  oneOf('version', version, status.knownVersions ?? []);
  const effect = pin === undefined ? `lift the pin at ${spec.targetVersion}` : `pin the version at ${pin}`;
  const pinning = when(pin !== spec.targetVersion, { path: ['spec', 'targetVersion'], value: pin, effect });
  return { version, edits: [...pinning, ...unsuspended(installation), ...gateAt(until, installation)] };
}

/**
 * What a rollback is to get away from: the version that is asked for. That is not the one that runs if its update is
 * blocked or given up, or if its controller has yet to come.
 */
function versionToLeave({ spec, status }: Installation): string | undefined {
  if (spec.targetVersion) return spec.targetVersion;
  return (spec.payloadDigest ?? status.payloadDigest) === status.payloadDigest ? status.availableVersion : undefined;
}

/** The history's first entry also tells of the version that was ready before it began. */
function lastReadyVersion(installation: Installation): string | undefined {
  const { history = [], deployedVersion, knownVersions = [] } = installation.status;
  const leaving = versionToLeave(installation);
  const ready = [
    ...history.flatMap(({ from, version, outcome }) => [from, outcome === 'Ready' ? version : undefined]),
    deployedVersion,
  ];
  return ready.findLast((version) => version !== undefined && version !== leaving && knownVersions.includes(version));
}

function rollback(to: string | undefined, installation: Installation): Edits {
  const { spec, status, generation, requests } = installation;
  // To repeat a rollback that nothing has acted on yet must not undo it.
  const isRepeat = status.observedGeneration !== generation && requests?.asker.manager === managerOf('rollback');
  const version = to ?? (isRepeat ? spec.targetVersion : undefined) ?? lastReadyVersion(installation);
  if (version !== undefined) return moveTo(version, version, undefined, installation);
  const remedy = `Name one with --to. The known versions are: ${status.knownVersions?.join(', ') ?? 'none'}.`;
  throw new InputError({ message: 'no other version is known to have been ready', remedy });
}

function promote(installation: Installation): Edits {
  const { updateTargetStage: gate, deploymentStage: pause, status } = installation;
  const { stages = [] } = status;
  if (gate === undefined && pause === undefined) {
    throw new InputError({
      message: 'there is no gate to move',
      remedy: 'Set one with "bindata upgrade --until STAGE".',
    });
  }
  const names = stages.map(({ name }) => name);
  const beforeGate = gate === undefined ? Infinity : names.indexOf(oneOf('stage', gate, names)) + 1;
  const beforePause = pause === undefined ? Infinity : stages.filter((stage) => stage.infrastructure).length;
  const open = Math.min(beforeGate, beforePause);
  // A gate after the last stage holds nothing, and would let the next update pass for gated.
  return { edits: gateAt(open + 1 < names.length ? names[open] : undefined, installation) };
}

function suspend(operator: string | undefined, installation: Installation): Edits {
  if (operator !== undefined) oneOf('operator', operator, installation.status.operators?.map(({ name }) => name) ?? []);
  if (operator !== undefined && !heedsRequests(installation)) {
    throw new InputError({
      message: `the release of bindata that looks after ${installation.name} cannot suspend one operator`,
      remedy: 'Suspend everything, or first apply a payload that this release has generated.',
    });
  }
  return {
    edits: [
      { path: suspendPath(operator), value: true, effect: `stop all writes${operator ? ` to ${operator}` : ''}` },
    ],
  };
}

function resume(only: string | undefined, installation: Installation): Edits {
  const { operators = {} } = installation.spec;
  const suspended = Object.keys(operators).filter((name) => operators[name]?.suspend);
  if (only !== undefined)
    oneOf('operator', only, [...suspended, ...(installation.status.operators ?? []).map(({ name }) => name)]);
  const own = suspended
    .filter((name) => (only ?? name) === name)
    .map((name) => ({ path: suspendPath(name), effect: `lift the suspension of ${name}` }));
  return {
    edits: only === undefined ? [...unsuspended(installation), ...own, ...gateAt(undefined, installation)] : own,
  };
}

export function editsFor(request: Request, installation: Installation): Edits {
  switch (request.command) {
    case 'upgrade': {
      const available = installation.status.availableVersion;
      const version = request.to ?? available ?? '';
      return moveTo(version, version === available && !request.pin ? undefined : version, request.until, installation);
    }
    case 'rollback':
      return rollback(request.to, installation);
    case 'promote':
      return promote(installation);
    case 'suspend':
      return suspend(request.operator, installation);
    case 'resume':
      return resume(request.operator, installation);
  }
}

/** As a merge patch, in which null removes a field. */
export function patchFor(edits: readonly Pick<Edit, 'path' | 'value'>[]): JsonObject {
  return edits.reduce<JsonObject>((patch, { path, value = null }) => withValue(patch, path, value), {});
}
