import satisfies from 'semver/functions/satisfies.js';
import validRange from 'semver/ranges/valid.js';
import { versionsOf } from '../../core/crd/schema.ts';
import { API_SERVICE, CRD } from '../../core/kube/kinds.ts';
import { isKind } from '../../core/kube/object.ts';
import type { Problem } from '../../core/problems.ts';
import type { Dependency } from '../bundle/facts.ts';
import { definedKind } from '../transform/scope.ts';
import type { Member, Part } from './members.ts';

function isMet(dependency: Dependency, members: readonly Member[], parts: readonly Part[]): boolean {
  if (dependency.type === 'other') return false;
  if (dependency.type === 'package') {
    const { name, range = '*' } = dependency;
    return parts.some(
      ({ bundle, settings, version }) =>
        (bundle?.package ?? settings.name) === name &&
        (version === undefined || !validRange(range) || satisfies(version, range, { includePrerelease: true })),
    );
  }
  const { group, version, kind } = dependency;
  return members.some(({ object }) =>
    isKind(object, CRD)
      ? definedKind(object) === `${kind}.${group}` &&
        versionsOf(object).some(({ name, served }) => served && name === version)
      : isKind(object, API_SERVICE) && object.metadata.name === `${version}.${group}`,
  );
}

function describeDependency(dependency: Dependency): string {
  if (dependency.type === 'package') return `the package ${dependency.name} ${dependency.range ?? ''}`.trimEnd();
  if (dependency.type === 'api') return `the API ${dependency.kind} (${dependency.group}/${dependency.version})`;
  return dependency.description;
}

export const unmetDependencies = (members: readonly Member[], parts: readonly Part[]): Problem[] =>
  parts.flatMap(({ bundle, settings }) =>
    (bundle?.dependencies ?? [])
      .filter((dependency) => !isMet(dependency, members, parts))
      .map((dependency) => ({
        ...dependency.origin,
        message: `${settings.name} depends on ${describeDependency(dependency)}, which ${dependency.type === 'other' ? 'bindata cannot check' : 'the payload does not provide'}`,
        remedy: 'Add an operator that provides it, or make sure that the cluster has it.',
      })),
  );
