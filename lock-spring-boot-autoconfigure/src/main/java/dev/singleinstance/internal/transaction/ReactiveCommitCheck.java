package dev.singleinstance.internal.transaction;

import static dev.singleinstance.internal.Text.quote;

import dev.singleinstance.LockLostException;
import dev.singleinstance.internal.aspect.CallContext;
import dev.singleinstance.internal.aspect.Hold;
import dev.singleinstance.internal.aspect.ReactiveCaller;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.cglib.proxy.Enhancer;
import org.springframework.cglib.proxy.Factory;
import org.springframework.cglib.proxy.MethodInterceptor;
import org.springframework.cglib.proxy.MethodProxy;
import org.springframework.core.NativeDetector;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.util.ReflectionUtils;
import reactor.core.publisher.Mono;

/**
 * The rule of {@link CommitCheck} for reactive transactions. Only Reactor's context says which calls a transaction is part
 * of, and a listener cannot see that. Nor will a proxy do: one of the interface could not be injected by the manager's
 * class, and the class's public methods are final. So the manager is copied into a subclass that overrides the commit.
 */
final class ReactiveCommitCheck implements MethodInterceptor {

    private static final Log log = LogFactory.getLog(ReactiveCommitCheck.class);

    private ReactiveCommitCheck() {}

    /** The manager to use in place of this one. */
    static Object addTo(Object manager, String name) {
        if (manager instanceof Factory || AopUtils.isAopProxy(manager)) {
            return manager; // Checked already, or a proxy for a bean that comes here itself.
        }
        if (!(manager instanceof AbstractReactiveTransactionManager)
                || Modifier.isFinal(manager.getClass().getModifiers())
                || NativeDetector.inNativeImage()) {
            log.warn(
                    "A lost lock will not stop a commit of the transaction manager " + quote(name)
                            + " inside a reactive"
                            + " method. That needs a subclass of AbstractReactiveTransactionManager that is not final, on a JVM.");
            return manager;
        }
        Enhancer subclass = new Enhancer();
        subclass.setSuperclass(manager.getClass());
        subclass.setCallbackType(MethodInterceptor.class);
        Class<?> type = subclass.createClass();
        Factory checked = (Factory) new SpringObjenesis().newInstance(type);
        ReflectionUtils.shallowCopyFieldState(manager, checked);
        checked.setCallback(0, new ReactiveCommitCheck());
        return checked;
    }

    @Override
    public @Nullable Object intercept(Object manager, Method method, Object[] arguments, MethodProxy original)
            throws Throwable {
        Supplier<Mono<?>> step = () -> {
            try {
                return (Mono<?>) original.invokeSuper(manager, arguments);
            } catch (Throwable failure) {
                return Mono.error(failure);
            }
        };
        // A nested transaction is a savepoint, which commits nothing.
        if (method.getName().equals("doCommit")
                && arguments.length == 2
                && arguments[0] instanceof TransactionSynchronizationManager synchronizations
                && arguments[1] instanceof GenericReactiveTransaction status
                && !status.isNested()) {
            return Mono.deferContextual(context -> {
                if (synchronizations.isSynchronizationActive()) {
                    CallersTransaction.among(synchronizations.getSynchronizations())
                            .forEach(CallersTransaction::ensureHeld);
                }
                return commit(ReactiveCaller.callsIn(context), step);
            });
        }
        return original.invokeSuper(manager, arguments);
    }

    /** A commit that is under way goes on after a cancel, so it keeps the locks until it has ended. */
    private static Mono<?> commit(List<CallContext> calls, Supplier<Mono<?>> step) {
        return Mono.using(
                () -> calls.stream()
                        .flatMap(call -> call.holds().stream())
                        .filter(Hold::retain)
                        .toList(),
                kept -> {
                    calls.stream().flatMap(call -> call.vital().stream()).forEach(hold -> {
                        hold.lease().ensureHeld();
                        if (!kept.contains(hold)) {
                            throw new LockLostException(
                                    "The lease on " + quote(hold.key().name()) + " is closed");
                        }
                    });
                    return step.get();
                },
                kept -> {
                    var unused = Hold.leaveAll(kept, false);
                });
    }
}
