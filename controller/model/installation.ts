import { numberAt, objectAt, objectsAt, stringAt } from '../../core/json/json.ts';
import { INSTALLATION } from '../../core/kube/kinds.ts';
import { DEPLOYMENT_STAGE, UPDATE_TARGET_STAGE } from '../../core/names.ts';
import { annotationOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import type { InstallationSpec, InstallationStatus } from '../../core/generated/installation.ts';
import type { RolloutSpec, RolloutStatus } from '../../core/generated/rollout.ts';

export type Installation = {
  readonly name: string;
  /** Absent while the Installation is only about to be created. */
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly generation: number;
  readonly deploymentStage?: string;
  readonly updateTargetStage?: string;
  readonly spec: InstallationSpec;
  readonly status: InstallationStatus;
};

export type Rollout = {
  readonly name: string;
  readonly resourceVersion: string;
  readonly generation: number;
  /** Sorts by time of creation. */
  readonly order: string;
  readonly spec: RolloutSpec;
  readonly status: RolloutStatus;
};

export const installationRef = (name: string): ObjectRef => ({ ...INSTALLATION, name });

/** The API server has validated the object against the schema that these types are generated from. */
export function installationOf(object: KubeObject): Installation {
  return {
    name: object.metadata.name,
    uid: stringAt(object, 'metadata', 'uid'),
    resourceVersion: stringAt(object, 'metadata', 'resourceVersion'),
    generation: numberAt(object, 'metadata', 'generation') ?? 0,
    deploymentStage: annotationOf(object, DEPLOYMENT_STAGE),
    updateTargetStage: annotationOf(object, UPDATE_TARGET_STAGE),
    spec: (objectAt(object, 'spec') ?? {}) as InstallationSpec,
    status: (objectAt(object, 'status') ?? {}) as InstallationStatus,
  };
}

export function rolloutOf(object: KubeObject): Rollout {
  // Timestamps count whole seconds. Within one, those that we have answered came first, and we answered them in order.
  const isAnswered = objectsAt(object, 'status', 'conditions').length > 0;
  const version = stringAt(object, 'metadata', 'resourceVersion') ?? '';
  return {
    name: object.metadata.name,
    resourceVersion: version,
    generation: numberAt(object, 'metadata', 'generation') ?? 0,
    order: `${stringAt(object, 'metadata', 'creationTimestamp')} ${isAnswered ? 0 : 1} ${version.padStart(20, '0')}`,
    spec: objectAt(object, 'spec') as RolloutSpec,
    status: (objectAt(object, 'status') ?? {}) as RolloutStatus,
  };
}
