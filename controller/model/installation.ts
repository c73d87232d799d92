import { parseJson, stringAt } from '../../core/json/json.ts';
import { fields, mapping, optional, text, textMap } from '../../core/json/view.ts';
import { INSTALLATION } from '../../core/kube/kinds.ts';
import { conventionalStatusOf, metadataOf } from '../../core/kube/metadata.ts';
import {
  DEPLOYMENT_STAGE,
  INSTALLATION_LABEL,
  RECORDED_UID,
  RETRY_HOOKS,
  ROLLOUT_PROGRESS,
  UPDATE_TARGET_STAGE,
} from '../../core/names.ts';
import { annotationOf, labelOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import type { InstallationSpec, InstallationStatus } from '../../core/generated/installation.ts';
import type { RolloutSpec, RolloutStatus } from '../../core/generated/rollout.ts';
import { InputError } from '../../core/problems.ts';
import { requestsIn, type Requests } from './requests.ts';

export type Installation = {
  readonly name: string;
  /** Absent while the Installation is only about to be created. */
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly generation: number;
  readonly deploymentStage?: string;
  readonly updateTargetStage?: string;
  readonly retryHooks?: string;
  /** By its annotation: it has had no records yet, or it had them under another uid. */
  readonly origin?: 'unmarked' | 'restored';
  readonly isUnlabelled?: boolean;
  /** For a forecast of `migrate`, which counts on OLM having let go. */
  readonly isLeavingOlm?: boolean;
  readonly requests?: Requests;
  readonly spec: InstallationSpec;
  readonly status: InstallationStatus;
};

/** What a Rollout's annotation says. The reason and message are those with which it ended. */
export type RolloutNote = {
  readonly state: 'running' | 'finished' | 'failed';
  readonly reason?: string;
  readonly message?: string;
  readonly hashes?: Readonly<Record<string, string>>;
};

export type Rollout = {
  readonly name: string;
  readonly resourceVersion: string;
  readonly generation: number;
  /** Sorts by time of creation. */
  readonly order: string;
  readonly note?: RolloutNote;
  readonly isUnlabelled?: boolean;
  readonly spec: RolloutSpec;
  readonly status: RolloutStatus;
};

export function installationRef(name: string): ObjectRef {
  // An unset variable gives that, and the request would then be for all Installations.
  if (name === '') throw new InputError({ message: 'the name is empty', remedy: '"bindata status" lists the names.' });
  return { ...INSTALLATION, name };
}

/** The API server has validated the object against the schema that these types are generated from. */
export function installationOf(object: KubeObject): Installation {
  const { uid, resourceVersion, generation = 0 } = metadataOf(object);
  const recorded = annotationOf(object, RECORDED_UID);
  const spec = (mapping(object['spec']) ?? {}) as InstallationSpec;
  return {
    name: object.metadata.name,
    uid,
    resourceVersion,
    generation,
    deploymentStage: annotationOf(object, DEPLOYMENT_STAGE),
    updateTargetStage: annotationOf(object, UPDATE_TARGET_STAGE),
    retryHooks: annotationOf(object, RETRY_HOOKS),
    origin: recorded === undefined ? 'unmarked' : recorded === uid ? undefined : 'restored',
    isUnlabelled: labelOf(object, INSTALLATION_LABEL) !== object.metadata.name,
    requests: requestsIn(object, spec),
    spec,
    status: (mapping(object['status']) ?? {}) as InstallationStatus,
  };
}

/** False if an earlier release has written the status, or its CRD has dropped the newer fields. */
export const heedsRequests = ({ status }: Installation): boolean => status.history !== undefined;

/** An annotation does not change the generation, so the status repeats the request. */
export function isObserved(installation: Installation): boolean {
  const { generation, status, requests } = installation;
  const isRepeated = !heedsRequests(installation) || status.observedRequest === requests?.at;
  return status.observedGeneration === generation && isRepeated;
}

const noteView = fields({ name: text, state: text, reason: text, message: text, hashes: optional(textMap) });

/** A note that was copied along with a manifest to another name does not count, and nor does a garbled one. */
function noteOf(rollout: KubeObject): RolloutNote | undefined {
  try {
    const { name, state, hashes, ...rest } = noteView(parseJson(annotationOf(rollout, ROLLOUT_PROGRESS) ?? '{}'));
    const isNote =
      name === rollout.metadata.name && (state === 'running' || state === 'finished' || state === 'failed');
    return isNote ? { state, ...rest, hashes: hashes && Object.fromEntries(hashes) } : undefined;
  } catch {
    return undefined;
  }
}

export function rolloutOf(object: KubeObject): Rollout {
  // Timestamps count whole seconds. Within one, those that we have answered came first, and we answered them in order.
  const isAnswered = conventionalStatusOf(object).conditions.length > 0;
  const { resourceVersion = '', generation = 0, creationTimestamp } = metadataOf(object);
  return {
    name: object.metadata.name,
    resourceVersion,
    generation,
    order: `${creationTimestamp} ${isAnswered ? 0 : 1} ${resourceVersion.padStart(20, '0')}`,
    note: noteOf(object),
    isUnlabelled: labelOf(object, INSTALLATION_LABEL) !== stringAt(object, 'spec', 'installation'),
    spec: mapping(object['spec']) as RolloutSpec,
    status: (mapping(object['status']) ?? {}) as RolloutStatus,
  };
}

/** Settings that hold for one run of `apply` or `plan`, and are not stored. */
export type Permits = {
  readonly adopt?: boolean;
  readonly isLeavingOlm?: boolean;
  readonly allowDataLoss?: readonly string[];
  readonly abandonFinalizers?: readonly string[];
};

export function withPermits(
  installation: Installation,
  { adopt, isLeavingOlm, allowDataLoss = [], abandonFinalizers = [] }: Permits,
): Installation {
  const { spec } = installation;
  return {
    ...installation,
    isLeavingOlm,
    spec: {
      ...spec,
      adopt: adopt || spec.adopt,
      allowDataLoss: [...(spec.allowDataLoss ?? []), ...allowDataLoss],
      abandonFinalizers: [...(spec.abandonFinalizers ?? []), ...abandonFinalizers],
    },
  };
}

export const allowsDataLoss = ({ spec }: Installation, name: string): boolean =>
  spec.allowDataLoss?.includes(name) ?? false;
