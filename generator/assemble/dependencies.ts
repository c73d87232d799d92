import { versionsOf } from '../../core/crd/schema.ts';
import { stringifyJson } from '../../core/json/json.ts';
import { API_SERVICE, CRD } from '../../core/kube/kinds.ts';
import { isKind } from '../../core/kube/object.ts';
import type { Problem } from '../../core/problems.ts';
import { isInRange, isRange } from '../../core/ranges.ts';
import { describeApi } from '../catalog/entries.ts';
import type { Dependency } from '../bundle/facts.ts';
import { definedKind } from '../transform/scope.ts';
import type { Member, Part } from './members.ts';

function isMet(dependency: Dependency, members: readonly Member[], parts: readonly Part[]): boolean {
  if (dependency.type === 'other') return false;
  if (dependency.type === 'package') {
    const { name, range = '*' } = dependency;
    return parts.some(
      ({ bundle, settings, version }) =>
        (settings.source.package ?? bundle?.package ?? settings.name) === name &&
        (version === undefined || !isRange(range) || isInRange(version, range)),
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
  if (dependency.type === 'api') return `the API ${describeApi(dependency)}`;
  return dependency.description;
}

/** The catalog may require more than the bundle itself says. */
function dependenciesOf({ bundle, source, placeOf }: Part): Dependency[] {
  const fromCatalog = (source.catalog?.requires ?? []).map(({ api, package: name = '', range }): Dependency => {
    const origin = placeOf('source');
    const [, kind, group = '', version = ''] = /^(.*) \((.*)\/(.*)\)$/.exec(api ?? '') ?? [];
    return kind === undefined
      ? { origin, type: 'package', name, range }
      : { origin, type: 'api', group, version, kind };
  });
  const own = bundle?.dependencies ?? [];
  return [
    ...own,
    ...fromCatalog.filter((it) => !own.some((other) => describeDependency(other) === describeDependency(it))),
  ];
}

function remedyFor(dependency: Dependency, { source, settings }: Part): string {
  const required = source.catalog?.requires.find(({ api, package: name }) =>
    dependency.type === 'api'
      ? api === describeApi(dependency)
      : dependency.type === 'package' && !api && name === dependency.name,
  );
  if (!required?.package) return 'Add an operator that provides it, or make sure that the cluster has it.';
  const wanted = stringifyJson({
    catalog: settings.source.catalog,
    package: required.package,
    version: required.range,
  });
  return `Unless the cluster has it, add the package ${required.package} in an earlier stage, with the source ${wanted}.`;
}

export const unmetDependencies = (members: readonly Member[], parts: readonly Part[]): Problem[] =>
  parts.flatMap((part) =>
    dependenciesOf(part)
      .filter((dependency) => !isMet(dependency, members, parts))
      .map((dependency) => ({
        ...dependency.origin,
        message: `${part.settings.name} depends on ${describeDependency(dependency)}, which ${dependency.type === 'other' ? 'bindata cannot check' : 'the payload does not provide'}`,
        remedy: remedyFor(dependency, part),
      })),
  );
