import { withValue, type Json, type JsonObject, type Path } from '../../core/json/json.ts';
import type { Kind } from '../../core/kube/kinds.ts';
import { describeRef, isKind, refOf, type KubeObject } from '../../core/kube/object.ts';
import { mainWorkloadOf } from '../../core/payload/workloads.ts';
import type { Place, Problem } from '../../core/problems.ts';
import type { CertificatesConfig, OperatorConfig } from '../../core/generated/config.ts';
import type { Hook } from '../../core/generated/index.ts';

export type Format = NonNullable<OperatorConfig['format']>;

/** An object on its way into the payload. */
export type Manifest = {
  readonly object: KubeObject;
  /** Where it was read, or what it was made from. */
  readonly origin: Place;
  /** It comes from the operator's `resources`. */
  readonly isResource?: boolean;
  /** Given if it is run as a hook. */
  readonly hook?: Hook;
  /** It asks for a serving certificate that the source left open. */
  readonly isAddedRequest?: boolean;
};

/** Where a field of the object was written. Undefined if it is not in the operator's files. */
export type Locate = (manifest: Manifest, path: Path) => Place | undefined;

/** What a transform knows about the operator that it works on. */
export type TransformContext = {
  readonly payload: string;
  readonly settings: OperatorConfig;
  readonly env?: readonly JsonObject[];
  readonly format: Format;
  readonly namespace: string;
  readonly certificates: CertificatesConfig;
  /** The place of a setting in the config. For errors only: warnings are cached, and lines move. */
  readonly placeOf: (...path: Path) => Place;
  readonly locate: Locate;
  readonly minKubeVersion?: string;
  readonly warn: (problem: Problem) => void;
  /** Notes that an entry of `exclude` or `patches` matched an object. */
  readonly matched: (setting: 'exclude' | 'patches', index: number) => void;
};

export type Transform = (manifests: readonly Manifest[], context: TransformContext) => readonly Manifest[];

export function mapObjects(manifests: readonly Manifest[], change: (object: KubeObject) => KubeObject): Manifest[] {
  return manifests.map((manifest) => ({ ...manifest, object: change(manifest.object) }));
}

export function ofKind<T extends Manifest>(manifests: readonly T[], ...kinds: readonly Kind[]): T[] {
  return manifests.filter(({ object }) => isKind(object, ...kinds));
}

export function mainWorkloadAmong(
  operator: string,
  manifests: readonly Pick<Manifest, 'object' | 'isResource'>[],
): KubeObject | undefined {
  const candidates = manifests.map(
    ({ object, isResource }) => ({ ...refOf(object), phase: isResource ? 'resources' : 'workloads', object }) as const,
  );
  return mainWorkloadOf(operator, candidates, ({ object }) => object)?.object;
}

export function describeObject(object: KubeObject): string {
  return describeRef(refOf(object));
}

/** `undefined` removes the annotation. */
export function withAnnotation(object: KubeObject, key: string, value: Json | undefined): KubeObject {
  return withValue(object, ['metadata', 'annotations', key], value);
}
