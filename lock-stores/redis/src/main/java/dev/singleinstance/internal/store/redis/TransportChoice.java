package dev.singleinstance.internal.store.redis;

import dev.singleinstance.internal.SetupException;
import dev.singleinstance.internal.Timekeeper;
import java.time.Duration;
import java.util.Optional;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Gives locks their own Lettuce connections where these are sure to reach the application's server. Does no I/O. */
record TransportChoice(String keyPrefix, int minReplicas, Duration timeout, Timekeeper time) {

    private static final Log log = LogFactory.getLog(TransportChoice.class);

    Transport open(ApplicationFactory factory) {
        String reason = factory.target().getClass().getName() + " is not Lettuce's plain connection factory";
        try {
            if (factory.target() instanceof LettuceConnectionFactory lettuce) {
                Optional<Deployment> deployment = LettuceSettings.read(lettuce, minReplicas > 0);
                if (deployment.isPresent()) {
                    return new LettuceTransport(deployment.get(), timeout, time);
                }
            }
        } catch (LinkageError | ReflectiveOperationException e) {
            reason = "this version of Spring Data Redis or Lettuce is not supported directly (" + e + ")";
        }
        if (minReplicas > 0) {
            throw new SetupException(
                    "Property lock.redis.min-replicas is " + minReplicas
                            + ", which needs a write and its WAIT on one Lettuce connection, but " + reason + ".",
                    "Define a LettuceConnectionFactory bean for the same Redis that nothing wraps, and name it in"
                            + " lock.redis.connection-factory, or remove lock.redis.min-replicas.");
        }
        log.info("Locks share the application's Redis connections, since " + reason);
        return new FactoryTransport(factory.bean(), keyPrefix, timeout, time);
    }
}
