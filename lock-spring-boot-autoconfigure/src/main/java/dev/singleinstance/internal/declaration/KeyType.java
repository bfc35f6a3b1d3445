package dev.singleinstance.internal.declaration;

import static dev.singleinstance.internal.Text.quote;
import static java.util.Objects.requireNonNullElse;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.convert.ConversionService;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.format.datetime.standard.DateTimeFormatterRegistrar;
import org.springframework.format.support.FormattingConversionService;
import org.springframework.util.function.SingletonSupplier;

/** The type of a job's {@code @JobKey} parameter. The store knows a key by its text. */
final class KeyType {

    private final GuardedMethod method;
    private final Class<?> type;
    private final Supplier<ConversionService> conversions;

    KeyType(GuardedMethod method, ListableBeanFactory beans) {
        this.method = method;
        this.type = method.method().getParameterTypes()[0];
        // Not Boot's own service, whose text for a date depends on the instance's locale.
        this.conversions = SingletonSupplier.of(() -> {
            FormattingConversionService service = new FormattingConversionService();
            DefaultConversionService.addDefaultConverters(service);
            DateTimeFormatterRegistrar dates = new DateTimeFormatterRegistrar();
            dates.setUseIsoFormat(true);
            dates.registerFormatters(service);
            if (!BeanUtils.isSimpleValueType(type)) {
                ApplicationConversionService.addBeans(service, beans);
            }
            return service;
        });
    }

    /** To be called once the application's converters can be made. */
    void check() {
        ConversionService service = conversions.get();
        method.refuseIf(
                !service.canConvert(String.class, type)
                        || !service.canConvert(type, String.class)
                        || type == Object.class
                        || type.isArray()
                        || Iterable.class.isAssignableFrom(type),
                "its @JobKey is a " + type.getName() + ", which Spring cannot convert to and from a String",
                "Use a String, a number, a UUID or an enum, or define a Converter bean for each direction.");
    }

    @Nullable
    String textOf(@Nullable Object key) {
        return key instanceof String text ? text : conversions.get().convert(key, String.class);
    }

    /** Throws {@link IllegalArgumentException} for text that is no value of the type. */
    Object valueOf(String text) {
        try {
            return type == String.class
                    ? text
                    : requireNonNullElse(conversions.get().convert(text, type), text);
        } catch (ConversionException e) {
            throw new IllegalArgumentException(
                    "The key " + quote(text) + " is no " + type.getSimpleName() + ", which " + method + " takes", e);
        }
    }

    /** One text for each value, so that {@code 007} and {@code 7} are one key. */
    String canonical(String text) {
        String canonical = String.valueOf(textOf(valueOf(text)));
        if (!canonical.equals(textOf(valueOf(canonical)))) {
            throw new IllegalArgumentException(
                    "The key " + quote(text) + " changes each time that it is converted to a " + type.getName()
                            + " and back. Let that type's toString() return the key, or define a Converter bean.");
        }
        return canonical;
    }
}
