export { Agent, Pool, ProxyAgent } from 'undici';
