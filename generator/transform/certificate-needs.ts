import { CERTIFICATE, SECRET, SERVICE } from '../../core/kube/kinds.ts';
import { groupBy, unique } from '../../core/lists.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import type { Place } from '../../core/problems.ts';
import { serviceView } from '../../core/kube/services.ts';
import { ofKind, type Manifest } from '../model/manifest.ts';
import { calledServices, selects } from './calls.ts';
import { secretMadeBy, secretMounts, type SecretMount } from './mounts.ts';

/** A serving certificate that nothing in the source issues. */
export type Need = {
  readonly secret: string;
  readonly namespace: string;
  /** The Services under whose names it is served. */
  readonly services: readonly KubeObject[];
  readonly origin: Place;
};

export function certificateNeeds(manifests: readonly Manifest[]): Need[] {
  const keyOf = (namespace = '', secret = ''): string => `${namespace}/${secret}`;
  const made = new Set(
    ofKind(manifests, SECRET, CERTIFICATE).map(({ object }) => keyOf(object.metadata.namespace, secretMadeBy(object))),
  );
  const needs = [...askedOfOpenShift(manifests), ...mountedByPods(manifests)];
  return [...groupBy(needs, ({ namespace, secret }) => keyOf(namespace, secret))].flatMap(([key, [first, ...others]]) =>
    first && !made.has(key)
      ? [{ ...first, services: unique([first, ...others].flatMap(({ services }) => services)) }]
      : [],
  );
}

function askedOfOpenShift(manifests: readonly Manifest[]): Need[] {
  return ofKind(manifests, SERVICE).flatMap(({ object, origin }) => {
    const secret = secretMadeBy(object);
    return secret ? [{ secret, namespace: object.metadata.namespace ?? '', services: [object], origin }] : [];
  });
}

function mountedByPods(manifests: readonly Manifest[]): Need[] {
  const called = new Set(calledServices(manifests).map(({ object }) => object));
  const allServices = ofKind(manifests, SERVICE).map(({ object }) => object);
  return manifests.flatMap(({ object: workload, origin }) => {
    const required = secretMounts(workload).filter(({ optional }) => !optional);
    if (required.length === 0) return [];
    const inFront = allServices.filter((service) => selects(service, workload));
    const calledInFront = inFront.filter((service) => called.has(service));
    const servicesFor = ({ purpose, secret }: SecretMount): KubeObject[] => {
      const isForCalls =
        purpose === 'webhook' || calledInFront.some(({ metadata }) => secret === `${metadata.name}-cert`);
      if (isForCalls && calledInFront.length > 0) return calledInFront;
      const named = inFront.filter((service) => purpose && namesOf(service).some((name) => name.includes(purpose)));
      return named.length > 0 || !purpose ? named : inFront;
    };
    return required
      .map((mount) => ({
        secret: mount.secret,
        namespace: workload.metadata.namespace ?? '',
        services: servicesFor(mount),
        origin,
        mount,
      }))
      .filter(({ mount, services }) => mount.purpose || services.length > 0);
  });
}

function namesOf(service: KubeObject): string[] {
  return [service.metadata.name, ...serviceView(service).spec.ports.flatMap(({ name }) => name ?? [])];
}
